package rng

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// NormalsPerBlock is how many normals one Philox block gives.
func NormalsPerBlock[T asm.Float]() int { return 16 / asm.SizeOf[T]() }

// Normal fills dst with the standard normals of the blocks from c on, less the
// first skip, which is below [NormalsPerBlock]. With add it sets dst[i] to
// FMA(z, scale, dst[i]) in their place.
func Normal[T asm.Float](p asm.Path, dst []T, c Counter, skip int, add bool, scale T) {
	asm.NoteWrite(dst)
	perBlock := NormalsPerBlock[T]()
	for len(dst) > 0 {
		blocks := c.runLength(len(dst)/perBlock) &^ (blocksPerVector - 1)
		n := blocks * perBlock
		if p != asm.Generic && skip == 0 && blocks > 0 {
			var run philoxRun
			run.start(c)
			normalSIMD(p, &dst[0], blocks, &run, add, scale)
		} else {
			blocks, n = blocksPerVector, min(len(dst), blocksPerVector*perBlock-skip)
			if IsFew(p, n) {
				FewNormals(p, &dst[0], n, skip, c.Seed, c.ID, c.Block, add, scale)
			} else {
				fewNormalsGeneric(dst[:n], c, skip, add, scale)
			}
		}
		dst, skip = dst[n:], 0
		c.Block += uint64(blocks)
	}
}

func fewNormalsGeneric[T asm.Float](dst []T, c Counter, skip int, add bool, scale T) {
	var buffer [4 * blocksPerVector]T
	for i := 0; i < skip+len(dst); i += NormalsPerBlock[T]() {
		normalBlock(buffer[i:], c)
		c.Block++
	}
	if add {
		scalar.AddScaled(dst, scale, buffer[skip:])
	} else {
		copy(dst, buffer[skip:])
	}
}

func normalBlock[T asm.Float](dst []T, c Counter) {
	if asm.SizeOf[T]() == 8 {
		cos, sin := boxMuller64(c.Words())
		dst[0], dst[1] = T(cos), T(sin)
		return
	}
	x0, x1, x2, x3 := c.Philox()
	cos0, sin0 := boxMuller32(x0, x1)
	cos1, sin1 := boxMuller32(x2, x3)
	dst[0], dst[1], dst[2], dst[3] = T(cos0), T(cos1), T(sin0), T(sin1)
}
