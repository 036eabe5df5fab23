#pragma once
#include <cxx/core.hpp>

namespace std {
struct mutex {
    void lock() { pthread_mutex_lock(&state_); }
    void unlock() { pthread_mutex_unlock(&state_); }
    bool try_lock();
    pthread_mutex_t state_;
};
using recursive_mutex = mutex;

template <class M> struct lock_guard {
    explicit lock_guard(M &lockable) : held_(lockable) { held_.lock(); }
    ~lock_guard() { held_.unlock(); }
    M &held_;
};

template <class M> struct unique_lock {
    explicit unique_lock(M &lockable) : held_(lockable) { lock(); }
    ~unique_lock() {
        if (owns_) unlock();
    }
    void lock() { held_.lock(), owns_ = true; }
    void unlock() { held_.unlock(), owns_ = false; }
    M &held_;
    bool owns_ = false;
};

struct thread {
    thread() {}
    template <class F, class... A> explicit thread(F &&function, A &&...arguments) {
        const void *shared[] = {(const void *)&function, &arguments...};
        pthread_create(&id_, nullptr, nullptr, shared);
    }
    void join() { pthread_join(id_, nullptr); }
    void detach();
    bool joinable() const;
    pthread_t id_;
};

enum memory_order { memory_order_relaxed, memory_order_acquire, memory_order_release, memory_order_seq_cst };
template <class T> struct atomic {
    atomic(T = T());
    operator T() const;
    T operator=(T), operator+=(T), operator-=(T), operator++(), operator++(int), operator--(), operator--(int);
    T load(int = 0) const, exchange(T, int = 0), fetch_add(T, int = 0), fetch_sub(T, int = 0);
    void store(T, int = 0);
    T value_;
};
inline void atomic_thread_fence(memory_order) { __sync_synchronize(); }
}
