package lanenet

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/asm/scalar"
)

// Unfactor completes a factored gradient. With one hidden ReLU layer A and one
// output a, both layers' gradients follow from
//
//	H[j,k] = Σ delta·x[k], over the examples for which unit j is on,
//
// as a[j]·H[j,k] and Σₖ A[j,k]·H[j,k]. So the backward pass needs one bit for
// each unit, not its value, and only additions once delta·x[k] is rounded.
//
// Unfactor turns H, in the first layer's part of grad, into the whole gradient.
// The sum over k starts from +0, and rounds its products. An infinite one becomes
// NaN, as it does wherever a unit that is off multiplies its term by 0. w and grad
// interleave lanes networks, which is 1 or [asm.Lanes].
func Unfactor[T asm.Float](p asm.Path, grad, w []T, inputs, lanes int) {
	grad = grad[:len(w)]
	units := len(w) / (lanes * (inputs + 1))
	top := units * inputs * lanes
	if p != asm.Generic && lanes > 1 {
		unfactorSIMD(p, &grad[0], &w[0], &grad[top], &w[top], inputs, units)
		return
	}
	for i, a := range w[top:] {
		var sum T
		first := i/lanes*inputs*lanes + i%lanes
		for d := first; d < first+inputs*lanes; d += lanes {
			sum += scalar.Rounded(w[d] * grad[d])
			grad[d] *= a
		}
		grad[top+i] = sum + scalar.Rounded(sum*0)
	}
}

// GatedInputs is the most inputs whose chains the factored kernel extends together.
const GatedInputs = 4

// prepareFactored sizes a call. The kernel takes all its tiles up and then all
// down, so they should stay in L1; but each call loads and stores every chain.
func (n *Net[T]) prepareFactored() {
	const cachedBytes = 24 << 10
	fewestTiles := 4
	if len(n.chains)*asm.SizeOf[T]() > cachedBytes {
		fewestTiles = 8 // the chains come from L2
	}
	row := asm.Lanes[T](n.path) * TileSize(n.path)
	n.tilesPerCall = min(n.tilesPerCall, max(fewestTiles, cachedBytes/(n.rule.TileBytes+row*asm.SizeOf[T]())))
	n.first.Above.Out = &asm.Aligned[T](n.tilesPerCall * row)[0]
	n.rule.Factored, n.rule.Gates = true, &asm.Aligned[T](n.tilesPerCall * n.first.Units * row)[0]
	n.rule.Terms = &asm.Aligned[T](n.tilesPerCall * GatedInputs * row)[0]
}

func (l *layer[T]) sumGated(tile *T, delta []T) {
	for j := range l.Units {
		values := genericRow(l.Out, j)
		for k := range l.Inputs {
			chain := genericVector(l.Chains, j*l.Inputs+k)
			for e, x := range l.input(tile, k) {
				if scalar.GateOpen(values[e], true) {
					chain[e&(len(chain)-1)] += scalar.Rounded(delta[e] * x)
				}
			}
		}
	}
}
