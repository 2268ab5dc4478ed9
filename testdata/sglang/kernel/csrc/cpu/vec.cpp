// As upstream's, this compiles for any CPU, and has the fast code only if the flags allow it.
#include <condition_variable>
#include <immintrin.h>
#include <sleef.h>  // as ATen's vector headers do

float dot(const float * a, const float * b, long count) {
    float sum = 0;
    long i = 0;
#ifdef __AVX512F__
    __m512 lanes = _mm512_setzero_ps();
    for (; i + 16 <= count; i += 16) {
        lanes = _mm512_fmadd_ps(_mm512_loadu_ps(a + i), _mm512_loadu_ps(b + i), lanes);
    }
    sum = _mm512_reduce_add_ps(lanes);
#endif
#pragma omp parallel for reduction(+ : sum)
    for (long j = i; j < count; j++) {
        sum += a[j] * b[j];
    }
    return sum;
}

#ifdef __AMX_BF16__
void multiply_tiles(const void * a, const void * b, float * product) {
    _tile_zero(0);
    _tile_loadd(1, a, 64);
    _tile_loadd(2, b, 64);
    _tile_dpbf16ps(0, 1, 2);
    _tile_stored(0, product, 64);
}
#endif

// GCC 12 gave this function a new symbol version, which is above what manylinux_2_28 allows.
void wait_for_peer(std::condition_variable & changed, std::unique_lock<std::mutex> & lock) { changed.wait(lock); }
