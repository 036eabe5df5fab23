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
struct shared_mutex : mutex {
    void lock_shared() { lock(); }
    void unlock_shared() { unlock(); }
};

inline constexpr struct adopt_lock_t {} adopt_lock;
inline constexpr struct defer_lock_t {} defer_lock;

template <class M> struct lock_guard {
    explicit lock_guard(M &lockable) : held_(lockable) { held_.lock(); }
    lock_guard(M &lockable, adopt_lock_t) : held_(lockable) {}
    ~lock_guard() { held_.unlock(); }
    M &held_;
};

template <class... M> struct scoped_lock {};
template <class M, class... N> struct scoped_lock<M, N...> {
    explicit scoped_lock(M &first, N &...rest) : first_(first), rest_{rest...} {}
    lock_guard<M> first_;
    scoped_lock<N...> rest_;
};
template <class... M> scoped_lock(M &...) -> scoped_lock<M...>;

#define __RMACHECK_LOCK(name, take, give) \
    template <class M> struct name { \
        name() {} \
        explicit name(M &lockable) : held_(&lockable) { lock(); } \
        name(M &lockable, adopt_lock_t) : held_(&lockable), owns_(true) {} \
        name(M &lockable, defer_lock_t) : held_(&lockable) {} \
        name(name &&other) { swap(other); } \
        ~name() { if (owns_) unlock(); } \
        name &operator=(name &&other) { return name(std::move(other)).swap(*this), *this; } \
        void swap(name &other) { std::swap(held_, other.held_), std::swap(owns_, other.owns_); } \
        void lock() { held_->take(), owns_ = true; } \
        bool try_lock() { return owns_ = held_->try_##take(); } \
        void unlock() { held_->give(), owns_ = false; } \
        M *release() { return owns_ = false, std::exchange(held_, nullptr); } \
        M *mutex() const { return held_; } \
        bool owns_lock() const { return owns_; } \
        explicit operator bool() const { return owns_; } \
        M *held_ = nullptr; \
        bool owns_ = false; \
    };
__RMACHECK_LOCK(unique_lock, lock, unlock)
__RMACHECK_LOCK(shared_lock, lock_shared, unlock_shared)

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
