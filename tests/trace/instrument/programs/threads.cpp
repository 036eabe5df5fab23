// The containers, threads and atomics of C++.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "job.h"

int sink, length = 8;

static void containers() {
    std::vector<int> values(length);
    START_GET(&values[4], 4);
    std::vector<int> front(values.begin(), values.begin() + length / 2);
    std::vector<int> all = values;  // expect: origin-race
    FINISH();
    sink += front[0] + all[7];

    START_PUT(values.data(), 8);
    std::fill(values.begin(), values.end(), 3);  // expect: origin-race
    FINISH();
}

static void threads() {
    int values[4] = {};
    std::atomic<bool> flag{false};
    std::mutex mutex;
    std::condition_variable condition;
    bool is_ready = false;
    std::thread worker([&] {
        GET(&values[0]);
        flag.store(true, std::memory_order_release);
        GET(&values[1]);
        {
            std::lock_guard<std::mutex> guard(mutex);
            is_ready = true;
        }
        condition.notify_one();
        GET(&values[2]);
    });
    while (!flag.load(std::memory_order_acquire)) std::this_thread::yield();
    sink += values[0];
    {
        std::unique_lock<std::mutex> lock(mutex);
        condition.wait(lock, [&] { return is_ready; });
    }
    sink += values[1];
    worker.join();
    sink += values[2];

    std::promise<void> promise;
    std::future<void> done = promise.get_future();
    std::thread keeper([&] {
        GET(&values[3]);
        promise.set_value();
    });
    done.wait();
    sink += values[3];
    keeper.join();

    std::thread unordered([] { GET(&exposed[100]); });
    sink += exposed[100];  // expect: origin-race
    unordered.join();
}

int main() {
    begin_job();
    containers();
    threads();
    end_job();
}
