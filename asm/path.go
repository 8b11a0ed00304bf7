package asm

// A Path is one implementation of the kernels, and an index of [Paths]. Its number
// says nothing of its speed.
type Path uint8

// The paths.
const (
	Generic Path = iota
	AVX2
	AVX512
	NEON
)

// Traits is all that the drivers and the generators know of a path. None of it
// changes a result.
type Traits struct {
	Name string
	// Fallback is the next slower path, which every CPU that has this one has too.
	Fallback Path

	VectorBytes int

	// TileRows[i] is the height of the product's tile that is i+1 vectors wide.
	TileRows []int
	// PanelBytes is the width of the widest tile, and so of a panel of B.
	PanelBytes int
	// PairedRows is how many rows have too few sums in one panel to hide the latency of an FMA, and take two.
	PairedRows int
	// LaneTile is how many examples a lane network has in registers together.
	LaneTile int
	// SharedCells says that examples which all lanes share are stored once, and broadcast
	// as they are read. Short vectors gain too little room by that to pay for the broadcasts.
	SharedCells bool

	// ThreadWork is the least share of a product, in FMAs times their size in
	// bytes, that pays for waking a thread.
	ThreadWork int
	// PackAStride is the distance between the terms of a transposed A, in bytes,
	// above which A is packed.
	PackAStride int

	// The optional kernels of package matmul. FewRows is how many rows that kernel
	// serves at once, or 0.
	FewRows                          int
	FewCols, Layer, Sparse, Lanewise bool
	// BandVectors[i] is how many vectors of sums each of i+1 rows has in the kernel for bands.
	BandVectors []int
	// FollowedRowBytes is the length from which the CPU prefetches a band's rows better than the kernel does, or 0.
	FollowedRowBytes int
	// FewRowsPacks says that the kernel for few rows can pack B on its way, for the rows that
	// follow. With few registers, packing first is faster.
	FewRowsPacks bool
	// HalfVectors says that products use half a vector where that holds their last
	// columns or rows. Some CPUs take twice as long over a whole one, however empty it is.
	HalfVectors bool
	// ByteDot says that the path has int8 kernels for CPUs with [HasByteDot].
	ByteDot bool
}

// BandChains is the most chains that a band sums side by side for so many rows: one in each vector, or one
// in each quarter of a vector that has more lanes than a set of L1 has lines. Six rows have sums enough in one.
func (t *Traits) BandChains(rows, lanes int) int {
	if rows >= 6 {
		return 1
	}
	return max(t.BandVectors[rows-1], lanes/16*4)
}

// BandCell is how many adjacent outputs a band stores at once, and so the fewest that it can compute.
func (t *Traits) BandCell(rows, lanes, chains int) int {
	if chains > t.BandVectors[rows-1] {
		return lanes / 4
	}
	return lanes
}

// Paths is the table of paths. Nothing writes to it.
var Paths = [...]Traits{
	Generic: {
		Name: "generic", VectorBytes: 32,
		PanelBytes: 64, LaneTile: 4,
		ThreadWork: 1 << 20, PackAStride: 256,
	},
	AVX2: {
		Name: "avx2", Fallback: Generic, VectorBytes: 32,
		TileRows: []int{8, 6}, PanelBytes: 64, PairedRows: 2, LaneTile: 4, SharedCells: true,
		ThreadWork: 12 << 20, PackAStride: 256,
		FewRows: 8, FewCols: true, Layer: true, Sparse: true, Lanewise: true,
		BandVectors: []int{4, 4, 2, 2, 2}, FollowedRowBytes: 2 << 10,
	},
	AVX512: {
		Name: "avx512", Fallback: AVX2, VectorBytes: 64,
		TileRows: []int{16, 12, 8, 6}, PanelBytes: 256, LaneTile: 8, SharedCells: true,
		ThreadWork: 12 << 20, PackAStride: 256,
		FewRows: 16, FewCols: true, Layer: true, Sparse: true, Lanewise: true,
		BandVectors:  []int{2, 2, 2, 2, 2, 2, 2, 2},
		FewRowsPacks: true, HalfVectors: true, ByteDot: true,
	},
	NEON: {
		Name: "neon", Fallback: Generic, VectorBytes: 16,
		TileRows: []int{8, 8, 6, 6}, PanelBytes: 64, LaneTile: 8,
		// These come from make model-arm64. A thread's share is about 35 µs on a V1 at 2.6 GHz, as on x86.
		// A transposed A costs 0.07 more instructions an FMA in place, and 1.3 an element to pack.
		ThreadWork: 5 << 20, PackAStride: 0,
		ByteDot: true,
	},
}

// WidestPanelBytes is a multiple of every path's PanelBytes.
const WidestPanelBytes = 256

func (p Path) String() string { return Paths[p].Name }

// ParsePath is the inverse of [Path.String].
func ParsePath(name string) (Path, bool) {
	for p := range Paths {
		if name == Paths[p].Name {
			return Path(p), true
		}
	}
	return Generic, false
}

// withFallbacks lists a path and all below it, slowest first.
func (p Path) withFallbacks() []Path {
	if p == Generic {
		return []Path{Generic}
	}
	return append(Paths[p].Fallback.withFallbacks(), p)
}
