#include <condition_variable>
#include <omp.h>

extern "C" int openblas_get_parallel();

const char * switches = SWITCHES;

int wait(std::condition_variable & changed, std::unique_lock<std::mutex> & lock) {
    changed.wait(lock);
    return omp_get_max_threads() + openblas_get_parallel();
}
