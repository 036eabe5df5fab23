// Stands in for the rest of the C++ library. A function without a body may change all that it is given.
#pragma once
#include <cxx/algorithms.hpp>
#include <cxx/containers.hpp>
#include <cxx/memory.hpp>
#include <cxx/nodes.hpp>
#include <cxx/text.hpp>
#include <cxx/threads.hpp>

namespace std {
template <class T> struct complex {
    using value_type = T;
    constexpr complex(T real = T(), T imaginary = T()) : parts_{real, imaginary} {}
    T real() const { return parts_[0]; }
    T imag() const { return parts_[1]; }
    void real(T part) { parts_[0] = part; }
    void imag(T part) { parts_[1] = part; }
    complex &operator+=(const complex &), &operator-=(const complex &), &operator*=(const complex &);
    complex operator+(const complex &) const, operator-(const complex &) const, operator*(const complex &) const;
    complex operator/(const complex &) const;
    bool operator==(const complex &) const;

private:
    T parts_[2];
};

struct milli;
struct micro;
struct nano;
namespace chrono {
// One class serves for all durations and points in time.
struct __time {
    __time(double = 0);
    double count() const;
    __time operator-(__time) const, operator+(__time) const, &operator+=(__time), time_since_epoch() const;
    long ticks_;
};
template <class...> using duration = __time;
template <class...> using time_point = __time;
template <class> __time duration_cast(__time);
using seconds = __time;
using milliseconds = __time;
using microseconds = __time;
using nanoseconds = __time;
struct steady_clock {
    using time_point = __time;
    static __time now();
};
using system_clock = steady_clock;
using high_resolution_clock = steady_clock;
}
}
