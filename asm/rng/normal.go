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
		if p == asm.Generic || skip > 0 || blocks == 0 {
			blocks = normalEdge(p, dst, c, skip, add, scale)
		} else {
			var run philoxRun
			run.start(c)
			normalSIMD(p, &dst[0], blocks, &run, add, scale)
		}
		dst = dst[min(len(dst), blocks*perBlock-skip):]
		c.Block += uint64(blocks)
		skip = 0
	}
}

// normalEdge starts dst through a buffer of one vector of blocks, and returns
// how many blocks it used.
func normalEdge[T asm.Float](p asm.Path, dst []T, c Counter, skip int, add bool, scale T) int {
	var buffer [4 * blocksPerVector]T
	perBlock := NormalsPerBlock[T]()
	blocks := c.runLength(min(blocksPerVector, (skip+len(dst)+perBlock-1)/perBlock))
	if p == asm.Generic {
		for i := range blocks {
			normalBlock(buffer[i*perBlock:], c)
			c.Block++
		}
	} else {
		var run philoxRun
		run.start(c)
		normalSIMD(p, &buffer[0], blocksPerVector, &run, false, 0)
	}
	z := buffer[skip : blocks*perBlock]
	if add {
		scalar.AddScaled(dst[:min(len(dst), len(z))], scale, z)
	} else {
		copy(dst, z)
	}
	return blocks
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
