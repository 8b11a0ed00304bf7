package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	. "github.com/basin/basin/gen/simd"
)

// This is the factored kernel's way down. A term is delta·x[k], and it goes into the chains
// of the units that were on.

// sumGated extends every chain, in blocks of as many as the registers hold. All units
// take a few inputs before the next few, so that only those need to stay in L1.
func (w factoredWalk) sumGated(rows cells) {
	inputsLeft := Word(w.layer.At("Inputs"))
	firstChains := Local(Word(w.layer.At("Chains")))
	for inputs := Integer("lanenet.GatedInputs"); inputs > 0; inputs /= 2 {
		InSteps(inputsLeft, inputs, func() {
			gates, chains, unitsLeft := Word(w.rule.At("Gates")), Word(firstChains), Word(w.layer.At("Units"))
			block := func(units int, addTiles func(sums [][]Vec, pool Pool)) {
				w.withChains(units, inputs, chains, addTiles)
				ADDQ(Scaled(w.layer.At("Inputs"), units*w.VectorBytes), chains)
				ADDQ(U32(w.gate(gates, units, 0).Disp), gates)
			}
			eachBlock := func(most int, addTiles func(sums [][]Vec, pool Pool)) {
				for units := most; units > 0; units = min(units-1, (units+1)/2) {
					InSteps(unitsLeft, units, func() { block(units, addTiles) })
				}
			}
			units := w.LaneTile / 2
			// AVX2's blocks have so few units that the terms are a third of the arithmetic. So
			// if more than two blocks need them, the first keeps them for the others.
			if w.IsAVX2() {
				CMPQ(unitsLeft, U8(2*units))
				Unless(JLE, func() {
					SUBQ(U8(units), unitsLeft)
					block(units, func(sums [][]Vec, pool Pool) { w.addNewTerms(sums, pool, rows, gates, Word(w.rule.At("Terms"))) })
					const mostSums = 12
					eachBlock(mostSums/max(inputs, 2), func(sums [][]Vec, pool Pool) { w.addKeptTerms(sums, pool, gates) })
				})
			}
			eachBlock(units, func(sums [][]Vec, pool Pool) { w.addNewTerms(sums, pool, rows, gates, nil) })
			ADDQ(U32(inputs*w.VectorBytes), firstChains)
			ADDQ(U32(inputs*rows.rowBytes()), rows.base)
		})
	}
}

// withChains holds a block of chains in registers while body adds to them.
func (w factoredWalk) withChains(units, inputs int, chains reg.Register, body func(sums [][]Vec, pool Pool)) {
	pool := w.Vectors()
	sums := pool.TakeRows(units, inputs)
	eachChain := func(do func(sum Vec, at Mem)) {
		at, stride := Word(chains), w.vectorBytes(w.layer.At("Inputs"))
		for _, unit := range sums {
			for k, sum := range unit {
				do(sum, Mem{Base: at, Disp: k * w.VectorBytes})
			}
			ADDQ(stride, at)
		}
	}
	w.takeUp(eachChain)
	body(sums, pool)
	w.putDown(eachChain, pool)
}

func (w factoredWalk) tileOfGates() reg.Register {
	return Scaled(w.layer.At("Units"), w.LaneTile*w.gateSize())
}

// addNewTerms takes a block through all the tiles, and computes the terms. It stores them
// from kept on, unless that is nil.
func (w factoredWalk) addNewTerms(sums [][]Vec, pool Pool, firstRows cells, firstGates, kept reg.Register) {
	rows, gates, deltas := firstRows.copied(), Word(firstGates), Word(w.top().At("Out"))
	one := pool.TakeBroadcast(w.Number(1))
	Repeat(LoadArg("count"), func() {
		for e := 0; e < w.LaneTile; e += w.LoadsAtOnce() {
			if w.IsAVX512() {
				w.addMasked(sums, pool, one, rows, gates, deltas, e)
			} else {
				w.addGated(sums, pool, one, rows, gates, deltas, kept, e)
			}
		}
		w.nextTile(rows.base)
		ADDQ(w.tileOfGates(), gates)
		ADDQ(U32(w.row()), deltas)
		if kept != nil {
			ADDQ(U32(len(sums[0])*w.row()), kept)
		}
	})
}

// addKeptTerms is addNewTerms on the terms that it stored. The shorter side of the block
// stays in registers while the longer one passes.
func (w factoredWalk) addKeptTerms(sums [][]Vec, pool Pool, firstGates reg.Register) {
	units, inputs := len(sums), len(sums[0])
	kept, gates, step := Word(w.rule.At("Terms")), Word(firstGates), w.tileOfGates()
	held, passing := pool.TakeN(min(units, inputs)), pool.Take()
	Repeat(LoadArg("count"), func() {
		for e := range w.LaneTile {
			if units <= inputs {
				for u, on := range held {
					w.Load(on, w.gate(gates, u, e))
				}
				for k := range inputs {
					w.Load(passing, w.cell(kept, k, e))
					for u, on := range held {
						w.AddProduct(sums[u][k], on, passing)
					}
				}
				continue
			}
			for k, term := range held {
				w.Load(term, w.cell(kept, k, e))
			}
			for u := range units {
				w.Load(passing, w.gate(gates, u, e))
				for k, term := range held {
					w.AddProduct(sums[u][k], passing, term)
				}
			}
		}
		ADDQ(U32(inputs*w.row()), kept)
		ADDQ(step, gates)
	})
}

// addGated adds delta·x[k], times a gate of 0 or 1, to each unit's sums, for as many
// examples from e on as one load serves. On AVX2 a second unit masks its terms and adds
// them, which AMD does on other pipes than the FMAs.
func (w factoredWalk) addGated(sums [][]Vec, pool Pool, one Vec, rows cells, gates, deltas, kept reg.Register, e int) {
	examples := w.LoadsAtOnce()
	delta, term, on := pool.TakeN(examples), pool.TakeN(examples), pool.TakeRows(len(sums), examples)
	w.LoadAll(delta, w.cell(deltas, 0, e))
	for u := range sums {
		w.LoadAll(on[u], w.gate(gates, u, e))
	}
	masks := w.IsAVX2() && len(sums) == 2
	if masks {
		ByElement(w.Target, VPCMPEQD, VPCMPEQQ)(one, on[1][0], on[1][0])
	}
	for k := range sums[0] {
		rows.load(term, k, e)
		for i := range examples {
			w.Mul(term[i], term[i], delta[i])
			if kept != nil {
				w.Store(w.cell(kept, k, e+i), term[i])
			}
			for u, unit := range sums {
				if masks && u == 1 {
					w.And(term[i], term[i], on[u][i])
					w.Add(unit[k], unit[k], term[i])
				} else {
					w.AddProduct(unit[k], on[u][i], term[i])
				}
			}
		}
	}
}

// addMasked is addGated with AVX-512's masks. AMD has pipes for additions beside those
// for FMAs; doing some of the additions as FMAs by 1, which changes no bit, keeps both
// kinds busy.
func (w factoredWalk) addMasked(sums [][]Vec, pool Pool, one Vec, rows cells, gates, deltas reg.Register, e int) {
	units, inputs := len(sums), len(sums[0])
	delta, term := pool.Take(), pool.Take()
	w.Load(delta, w.cell(deltas, 0, e))
	for u := range units {
		KMOVW(w.gate(gates, u, e), gateMasks[u])
	}
	for k := range inputs {
		w.Mul(term, delta, rows.operand(k, e, nil))
		for u, unit := range sums {
			if u == 0 && k < (units-1)*inputs/3 {
				ByElement(w.Target, VFMADD231PS, VFMADD231PD)(one, term, gateMasks[u], unit[k])
			} else {
				ByElement(w.Target, VADDPS, VADDPD)(term, unit[k], gateMasks[u], unit[k])
			}
		}
	}
}
