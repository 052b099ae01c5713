{
  global:
    pthread_create; thrd_create;
    _exit; _Exit; execl; execle; execlp; execv; execve; execveat; execvp; execvpe;
    fexecve;
    sigaction; signal; __sysv_signal; sigaltstack;
    epoll_pwait; epoll_pwait2; ppoll; __ppoll_chk; pselect; signalfd; sigsuspend;
    sigtimedwait; sigwait; sigwaitinfo;
    prctl; syscall;
  local: *;
};
