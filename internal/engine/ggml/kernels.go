package ggml

import "regexp"

// clang rearranges two of the matrix kernels for x86 into slower code than GCC makes. An empty asm hides where a value
// comes from, which keeps the source's own instructions, and changes no result.
const opaquePrelude = `#if defined(__clang__)
#define KILN_OPAQUE(...) __asm__("" : __VA_ARGS__)
#else
#define KILN_OPAQUE(...) (void) 0
#endif
#if defined(__AVX512F__)
#define KILN_OPAQUE_WITH_16_REGISTERS(...) (void) 0
#else
#define KILN_OPAQUE_WITH_16_REGISTERS KILN_OPAQUE
#endif
#line 1
`

var kernelEdits = map[string][]edit{
	"src/ggml-cpu/llamafile/sgemm.cpp": {
		// The scales would take more shuffles.
		{regexp.MustCompile(`(?m)^ *uint64_t ([ab]_delta) = .*;`), `$0 KILN_OPAQUE("+r"($1));`},
		{regexp.MustCompile(`dvec = _mm256_permute2f128_ps\(dvec ?, ?dvec, 0\);`), `$0 KILN_OPAQUE("+x"(dvec));`},
		// The absolute values would be kept for the next column, and push the sums out of their registers.
		{
			regexp.MustCompile(`(?m)^ *__m256i avec3 = load\(.*;\s*for \(int64_t j = 0; j < RN; \+\+j\) \{`),
			`$0 KILN_OPAQUE_WITH_16_REGISTERS("+x"(avec0), "+x"(avec1), "+x"(avec2), "+x"(avec3));`,
		},
	},
	"src/ggml-cpu/arch/x86/repack.cpp": {
		// One masked subtraction would become a subtraction and a blend.
		{
			regexp.MustCompile(`const __m512i sy = _mm512_mask_sub_epi8\(y, blt0, zero, y\);`),
			`__m512i kiln_zero = zero; KILN_OPAQUE("+v"(kiln_zero) : "k"(blt0)); ` +
				`const __m512i sy = _mm512_mask_sub_epi8(y, blt0, kiln_zero, y);`,
		},
	},
}

func tuneKernels(dir string) error {
	for name, edits := range kernelEdits {
		err := editSource(dir, name, func(text []byte) ([]byte, error) {
			for _, e := range edits {
				text = e.apply(text)
			}
			return prepend(opaquePrelude, text)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
