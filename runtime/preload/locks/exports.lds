{
  global:
    tw_private_watch_locks;
    pthread_mutex_lock; pthread_mutex_timedlock; pthread_mutex_clocklock;
    pthread_mutex_unlock;
    pthread_rwlock_rdlock; pthread_rwlock_timedrdlock; pthread_rwlock_clockrdlock;
    pthread_rwlock_wrlock; pthread_rwlock_timedwrlock; pthread_rwlock_clockwrlock;
    pthread_rwlock_unlock;
  local: *;
};
