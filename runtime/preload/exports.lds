{
  global:
    pthread_create; _exit; _Exit; execl; execle; execlp; execv; execve;
    execveat; execvp; execvpe; fexecve;
  local: *;
};
