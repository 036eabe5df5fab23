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

template <class M> struct scoped_lock : lock_guard<M> {
    explicit scoped_lock(M &lockable) : lock_guard<M>(lockable) {}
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

struct once_flag {
    bool is_done_ = false;
};
template <class F, class... A> void call_once(once_flag &flag, F &&function, A &&...arguments) {
    __rmacheck_synchronize(&flag);
    if (!std::exchange(flag.is_done_, true)) function(std::forward<A>(arguments)...);
}

struct thread {
    thread() {}
    template <class F, class... A> explicit thread(F &&function, A &&...arguments) {
        const void *shared[] = {(const void *)&function, &arguments...};
        pthread_create(&id_, nullptr, nullptr, shared);
    }
    void join() { pthread_join(id_, nullptr); }
    void detach();
    bool joinable() const;
    static unsigned hardware_concurrency();
    pthread_t id_;
};

enum memory_order {
    memory_order_relaxed, memory_order_consume, memory_order_acquire,
    memory_order_release, memory_order_acq_rel, memory_order_seq_cst
};

// Its value is never known, and each use may order threads or ranks.
#define __RMACHECK_ATOMIC_USES(object) \
    T use_() const { return __rmacheck_synchronize(object), __rmacheck_any<T>(); } \
    operator T() const { return use_(); } \
    T operator=(T) { return use_(); } \
    T operator+=(T) const { return use_(); } \
    T operator-=(T) const { return use_(); } \
    T operator++() const { return use_(); } \
    T operator--() const { return use_(); } \
    T operator++(int) const { return use_(); } \
    T operator--(int) const { return use_(); } \
    T load(int = 0) const { return use_(); } \
    T exchange(T, int = 0) const { return use_(); } \
    T fetch_add(T, int = 0) const { return use_(); } \
    T fetch_sub(T, int = 0) const { return use_(); } \
    void store(T value, int = 0) const { __rmacheck_atomic(object, &value); } \
    bool compare_exchange_weak(T &old, T, int = 0, int = 0) const { return __rmacheck_atomic(object, &old); } \
    bool compare_exchange_strong(T &old, T, int = 0, int = 0) const { return __rmacheck_atomic(object, &old); }
template <class T> struct atomic {
    atomic(T = T()) {}
    __RMACHECK_ATOMIC_USES(this)
    T value_;
};
template <class T> struct atomic_ref {
    explicit atomic_ref(T &object) : object_(&object) {}
    __RMACHECK_ATOMIC_USES(object_)
    T *object_;
};
using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
struct atomic_flag : atomic<bool> {
    atomic_flag(int = 0) {}
    bool test_and_set(int = 0) { return use_(); }
    void clear(int = 0) { use_(); }
};
inline void atomic_thread_fence(memory_order) { __sync_synchronize(); }
}
