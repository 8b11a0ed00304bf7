package simd

import "testing"

func TestHazardsAreRejected(t *testing.T) {
	for _, c := range []struct {
		architecture, name, body string
		accepted                 bool
	}{
		{"amd64", "fAVX2", "VADDPS Y0, Y1, Y15", true},
		{"amd64", "fAVX512", "VADDPS Z0, Z31, K1, Z2", true},
		{"amd64", "fAVX2", "VADDPS Y0, Y1, Y16", false},
		{"amd64", "fAVX2", "KMOVW AX, K1", false},
		{"amd64", "fAVX2", "// Requires: AVX512VL", false},
		{"amd64", "fAVX512", "MOVQ AX, R15", false},
		{"amd64", "fAVX512", "MOVQ (BP), AX", false},
		{"amd64", "fAVX512", "VMULPS.BCST literals<>+4(SB), Z0, Z0", true},
		{"amd64", "fAVX512", "VMULPS.BCST ·normal32+0(SB), Z0, Z0", false},
		{"amd64", "fAVX512", "CALL ·gAVX512(SB)", true},
		{"arm64", "fNEON", "MOVD R15, R26", true},
		{"arm64", "fNEON", "MOVD R0, R18_PLATFORM", false},
		{"arm64", "fNEON", "MOVD R0, R27", false},
		{"arm64", "fNEON", "MOVD R0, g", false},
	} {
		if err := checkAssembly(c.architecture, "// func "+c.name+"(g int)\n"+c.body); (err == nil) != c.accepted {
			t.Errorf("%q in %s: got %v, want accepted = %v", c.body, c.name, err, c.accepted)
		}
	}
}
