/* A second thread fetches a value and the first reads it: without order, and with each means of POSIX to give some. */
#include <pthread.h>
#include <semaphore.h>

#include "job.h"

int sink, values[5], is_ready;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
pthread_barrier_t barrier;
sem_t semaphore;

static void *fetch(void *unused) {
    GET(&values[0]);
    pthread_barrier_wait(&barrier);

    GET(&values[1]);
    sem_post(&semaphore);

    GET(&values[2]);
    pthread_mutex_lock(&mutex);
    is_ready = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);

    pthread_mutex_lock(&mutex);
    GET(&values[3]);
    pthread_mutex_unlock(&mutex);

    GET(&values[4]);
    return NULL;
}

static void *fetch_unordered(void *unused) {
    GET(&exposed[100]);
    return NULL;
}

int main(void) {
    pthread_t thread;
    begin_job();
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, 0);

    values[0] = 1;
    pthread_create(&thread, NULL, fetch, NULL);
    pthread_barrier_wait(&barrier);
    sink += values[0];

    sem_wait(&semaphore);
    sink += values[1];

    pthread_mutex_lock(&mutex);
    while (!is_ready) pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    sink += values[2];

    pthread_mutex_lock(&mutex);
    sink += values[3];
    pthread_mutex_unlock(&mutex);

    pthread_join(thread, NULL);
    sink += values[4];

    pthread_create(&thread, NULL, fetch_unordered, NULL);
    sink += exposed[100]; // expect: origin-race
    pthread_join(thread, NULL);
    end_job();
    return 0;
}
