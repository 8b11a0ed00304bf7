package sgd

import "github.com/basin/basin/kernels"

// A Purpose tells apart the random streams of one replica. This package will
// never use those from 128 up.
type Purpose uint8

// What a replica draws. Steps count from 0.
const (
	// ForData is passed to [Population.Sample].
	ForData Purpose = iota
	// ForStart is passed to [Ensemble.DrawStart] or [RandomWeights].
	ForStart
	// ForNoise has the noise of weight d at step t as normal number t·D + d.
	// Student's t also takes the one 2⁵⁹ further on.
	ForNoise
	// ForBatches has example i of step t's minibatch as integer number t·Size + i,
	// and its z under matched noise as normal number t·n + i. Reshuffling takes
	// float64 uniform number t·Size + i in place of the integer.
	ForBatches
)

// Stream is the stream that a replica uses for a purpose. Its ID is
// 256·replica + purpose.
func Stream(seed uint64, replica int, p Purpose) kernels.Stream {
	return kernels.Stream{Seed: seed, ID: uint64(replica)<<8 | uint64(p)}
}

// mostReplicas keeps stream IDs distinct.
const mostReplicas = 1 << 56
