/* base/host/vector_tiles.h for AVX2 and AVX-512. */
#pragma once

#include <immintrin.h>

VECTOR_INLINE ints vector_load_from_pair(const ints *from, bool is_second) {
    ints loaded;
    if (is_second)
        __asm__ volatile("vmovshdup %1, %0" : "=v"(loaded) : "m"(*from));
    else
        __asm__ volatile("vmovsldup %1, %0" : "=v"(loaded) : "m"(*from));
    return loaded;
}

VECTOR_INLINE uint16_t least_of_16_shorts(__m256i a) {
    __m128i folded = _mm_min_epu16(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(folded));
}

#ifdef __AVX512F__
VECTOR_INLINE ints vector_lesser(ints a, ints b) { return (ints)_mm512_min_epi32((__m512i)a, (__m512i)b); }
VECTOR_INLINE uint16_t vector_least_short(unsigned_shorts a) {
    return least_of_16_shorts(
        _mm256_min_epu16(_mm512_castsi512_si256((__m512i)a), _mm512_extracti64x4_epi64((__m512i)a, 1)));
}

VECTOR_INLINE floats vector_add_toward_zero(floats a, floats b) {
    return _mm512_add_round_ps(a, b, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}
VECTOR_INLINE floats vector_convert_toward_zero(ints a) {
    return _mm512_cvt_roundepi32_ps((__m512i)a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE void vector_split_halves(ints pairs, floats *low, floats *high) {
    const shorts order = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30,
                          1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31};
    __m512i sorted = _mm512_permutexvar_epi16((__m512i)order, (__m512i)pairs);
    *low = _mm512_cvtph_ps(_mm512_castsi512_si256(sorted));
    *high = _mm512_cvtph_ps(_mm512_extracti64x4_epi64(sorted, 1));
}
VECTOR_INLINE ints vector_join_halves(floats low, floats high) {
    return (ints)(vector_widen_words((narrow_words)_mm512_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT)) |
                  vector_widen_words((narrow_words)_mm512_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT)) << 16);
}

VECTOR_INLINE ints vector_swap_pairs(ints a) { return (ints)_mm512_shuffle_epi32((__m512i)a, 0x4e); }

VECTOR_INLINE void vector_transpose_64(ints *to, const ints *from) {
    const shorts order = {0, 8,  16, 24, 32, 40, 48, 56, 1, 9,  17, 25, 33, 41, 49, 57,
                          2, 10, 18, 26, 34, 42, 50, 58, 3, 11, 19, 27, 35, 43, 51, 59};
    to[0] = (ints)_mm512_permutex2var_epi16((__m512i)from[0], (__m512i)order, (__m512i)from[1]);
    to[1] = (ints)_mm512_permutex2var_epi16((__m512i)from[0], (__m512i)(order + 4), (__m512i)from[1]);
}

VECTOR_INLINE ints vector_load_quads(char *const *addresses) {
    return (ints)_mm512_inserti64x4(_mm512_castsi256_si512(vector_load_two(addresses[0], addresses[1])),
                                    vector_load_two(addresses[2], addresses[3]), 1);
}
VECTOR_INLINE ints vector_load_octets(char *const *addresses) {
    return (ints)_mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256((void *)addresses[0])),
                                    _mm256_loadu_si256((void *)addresses[1]), 1);
}

VECTOR_INLINE tile_doubles vector_fma_tile(tile_doubles a, tile_doubles b, tile_doubles c) {
    return _mm512_fmadd_pd(a, b, c);
}
VECTOR_INLINE tile_doubles vector_doubles_from_quad(const tile_doubles *from, int member) {
    switch (member) {
    case 0: return _mm512_permutex_pd(*from, 0x00);
    case 1: return _mm512_permutex_pd(*from, 0x55);
    case 2: return _mm512_permutex_pd(*from, 0xaa);
    default: return _mm512_permutex_pd(*from, 0xff);
    }
}
VECTOR_INLINE tile_doubles vector_repeat_doubles(const double *four) {
    return _mm512_broadcast_f64x4(_mm256_load_pd(four));
}
VECTOR_INLINE void vector_transpose_32_doubles(tile_doubles *to, const tile_doubles *from) {
    tile_doubles mixed[4];
    for (int i = 0; i < 4; i += 2) {
        mixed[i] = __builtin_shufflevector(from[i], from[i + 1], 0, 8, 4, 12, 1, 9, 5, 13);
        mixed[i + 1] = __builtin_shufflevector(from[i], from[i + 1], 2, 10, 6, 14, 3, 11, 7, 15);
    }
    for (int i = 0; i < 2; i++) {
        to[2 * i] = __builtin_shufflevector(mixed[i], mixed[i + 2], 0, 1, 8, 9, 2, 3, 10, 11);
        to[2 * i + 1] = __builtin_shufflevector(mixed[i], mixed[i + 2], 4, 5, 12, 13, 6, 7, 14, 15);
    }
}
VECTOR_INLINE void vector_load_columns(tile_doubles *to, char *const *rows) {
    tile_doubles mixed[4];
    for (int i = 0; i < 4; i += 2) {
        tile_doubles first = _mm512_loadu_pd(rows[i]), second = _mm512_loadu_pd(rows[i + 1]);
        mixed[i] = __builtin_shufflevector(first, second, 0, 8, 1, 9, 2, 10, 3, 11);
        mixed[i + 1] = __builtin_shufflevector(first, second, 4, 12, 5, 13, 6, 14, 7, 15);
    }
    for (int i = 0; i < 2; i++) {
        to[2 * i] = __builtin_shufflevector(mixed[i], mixed[i + 2], 0, 1, 8, 9, 2, 3, 10, 11);
        to[2 * i + 1] = __builtin_shufflevector(mixed[i], mixed[i + 2], 4, 5, 12, 13, 6, 7, 14, 15);
    }
}
#else
VECTOR_INLINE ints vector_lesser(ints a, ints b) { return (ints)_mm256_min_epi32((__m256i)a, (__m256i)b); }
VECTOR_INLINE uint16_t vector_least_short(unsigned_shorts a) { return least_of_16_shorts((__m256i)a); }

/* The sum less the greater term is exact, and so tells whether rounding went away from zero. */
VECTOR_INLINE floats vector_add_toward_zero(floats a, floats b) {
    floats sum = a + b;
    ints signs = (ints)sum & INT32_MIN;
    floats size = (floats)((ints)sum ^ signs), x = (floats)((ints)a ^ signs), y = (floats)((ints)b ^ signs);
    return (floats)((ints)sum + (size - _mm256_max_ps(x, y) > _mm256_min_ps(x, y)));
}
/* Without the bit that follows its 24 leading ones, an integer rounds toward zero. */
VECTOR_INLINE floats vector_convert_toward_zero(ints a) {
    ints size = vector_abs(a);
    return __builtin_convertvector((ints)_mm256_sign_epi32((__m256i)(size & ~(size >> 24)), (__m256i)a),
                                   floats);
}

VECTOR_INLINE void vector_split_halves(ints pairs, floats *low, floats *high) {
    const __m128i order = _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
    __m256i sorted =
        _mm256_permute4x64_epi64(_mm256_shuffle_epi8((__m256i)pairs, _mm256_set_m128i(order, order)), 0xd8);
    *low = _mm256_cvtph_ps(_mm256_castsi256_si128(sorted));
    *high = _mm256_cvtph_ps(_mm256_extracti128_si256(sorted, 1));
}
VECTOR_INLINE ints vector_join_halves(floats low, floats high) {
    return (ints)(vector_widen_words((narrow_words)_mm256_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT)) |
                  vector_widen_words((narrow_words)_mm256_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT)) << 16);
}

VECTOR_INLINE ints vector_swap_pairs(ints a) { return (ints)_mm256_shuffle_epi32((__m256i)a, 0x4e); }

VECTOR_INLINE void vector_transpose_64(ints *to, const ints *from) {
    const __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    __m256i a = (__m256i)from[0], b = (__m256i)from[1], c = (__m256i)from[2], d = (__m256i)from[3];
    __m256i low_ab = _mm256_unpacklo_epi16(a, b), high_ab = _mm256_unpackhi_epi16(a, b);
    __m256i low_cd = _mm256_unpacklo_epi16(c, d), high_cd = _mm256_unpackhi_epi16(c, d);
    /* Each has two columns: of the even rows, and then of the odd ones. */
    __m256i columns[] = {_mm256_unpacklo_epi32(low_ab, low_cd), _mm256_unpackhi_epi32(low_ab, low_cd),
                         _mm256_unpacklo_epi32(high_ab, high_cd), _mm256_unpackhi_epi32(high_ab, high_cd)};
    for (int i = 0; i < 4; i++)
        to[i] = (ints)_mm256_shuffle_epi8(_mm256_permute4x64_epi64(columns[i], 0xd8),
                                          _mm256_set_m128i(order, order));
}

VECTOR_INLINE ints vector_load_quads(char *const *addresses) {
    return (ints)vector_load_two(addresses[0], addresses[1]);
}
VECTOR_INLINE ints vector_load_octets(char *const *addresses) {
    return (ints)_mm256_loadu_si256((void *)addresses[0]);
}

VECTOR_INLINE tile_doubles vector_fma_tile(tile_doubles a, tile_doubles b, tile_doubles c) {
    return _mm256_fmadd_pd(a, b, c);
}
VECTOR_INLINE tile_doubles vector_doubles_from_quad(const tile_doubles *from, int member) {
    return _mm256_broadcast_sd((const double *)from + member);
}
VECTOR_INLINE tile_doubles vector_repeat_doubles(const double *four) { return _mm256_load_pd(four); }
VECTOR_INLINE void vector_transpose_32_doubles(tile_doubles *to, const tile_doubles *from) {
    for (int side = 0; side < 2; side++)
        for (int first = 0; first < 4; first += 2) {
            const double *own = (const double *)(from + side) + first;
            tile_doubles even = _mm256_loadu2_m128d(own + 16, own),
                         odd = _mm256_loadu2_m128d(own + 24, own + 8);
            to[2 * first + side] = _mm256_unpacklo_pd(even, odd);
            to[2 * first + 2 + side] = _mm256_unpackhi_pd(even, odd);
        }
}
VECTOR_INLINE void vector_load_columns(tile_doubles *to, char *const *rows) {
    for (size_t column = 0; column < 8; column += 2) {
        size_t at = column * sizeof(double);
        tile_doubles even = (tile_doubles)vector_load_two(rows[0] + at, rows[2] + at),
                     odd = (tile_doubles)vector_load_two(rows[1] + at, rows[3] + at);
        to[column] = _mm256_unpacklo_pd(even, odd);
        to[column + 1] = _mm256_unpackhi_pd(even, odd);
    }
}
#endif
