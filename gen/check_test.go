package main

import "testing"

func TestCheckRegisters(t *testing.T) {
	for assembly, accepted := range map[string]bool{
		"// func fAVX2()\nVADDPS Y0, Y1, Y15":       true,
		"// func fAVX512()\nVADDPS Z0, Z31, K1, Z2": true,
		"// func fAVX2()\nVADDPS Y0, Y1, Y16":       false,
		"// func fAVX2()\nKMOVW AX, K1":             false,
		"// func fAVX2()\n// Requires: AVX512VL":    false,
		"// func fAVX512()\nMOVQ AX, R15":           false,
		"// func fAVX512()\nMOVQ (BP), AX":          false,
	} {
		if err := checkRegisters(assembly); (err == nil) != accepted {
			t.Errorf("%q: got %v, want accepted = %v", assembly, err, accepted)
		}
	}
}
