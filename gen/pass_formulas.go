package main

import . "github.com/basin/basin/gen/simd"

// passFormulas is the values of vecmath.Formula, which says what each is.
var passFormulas = map[string]func(p *pass){
	"ReLU":        func(p *pass) { p.write(p.Binary(p.AtLeast, p.held(p.Number(0)), p.read("a"))) },
	"GELU":        function(maths.gelu),
	"GELUTanh":    function(maths.geluTanh),
	"SiLU":        function(maths.silu),
	"Sigmoid":     function(maths.sigmoid),
	"PreciseTanh": function(maths.preciseTanh),
	"PreciseExp":  function(maths.preciseExp),
	"PreciseLog":  function(maths.preciseLog),
	"Tanh":        function(maths.tanh),
	"exp":         function(func(m maths, x Value) Value { return m.exp(m.Min(m.field("exp", "highest"), x)) }),

	"ReLUGrad":        func(p *pass) { p.write(p.IfGreater(p.read("a"), p.Literal(0), p.read("b"), p.Literal(0))) },
	"GELUGrad":        gradient(maths.geluSlope),
	"GELUTanhGrad":    gradient(maths.geluTanhSlope),
	"SiLUGrad":        gradient(maths.siluSlope),
	"SigmoidGrad":     gradient(maths.sigmoidSlope),
	"PreciseTanhGrad": gradient(maths.preciseTanhSlope),

	"scaled":    func(p *pass) { p.write(p.Mul(p.read("a"), p.ofRow("scale"))) },
	"addScaled": func(p *pass) { p.write(p.FMA(p.read("a"), p.ofRow("scale"), p.read("out"))) },
	"bell":      func(p *pass) { p.write(p.expScaled(p.Min(p.ofRow("shift"), p.read("a")), p.ofRow("scale"))) },

	"largest": func(p *pass) { p.largest(p.read("a")) },
	"sumExp":  func(p *pass) { p.sum(p.exp(p.shifted())) },
	"writeExp": func(p *pass) {
		e := p.exp(p.shifted())
		p.write(e)
		p.sum(e)
	},
	"sumProducts": func(p *pass) { p.sumProducts("total", p.read("a"), p.read("b")) },
	"softmaxGrad": func(p *pass) { p.write(p.Mul(p.shifted(), p.read("b"))) },

	"sizes": func(p *pass) {
		a := p.read("a")
		p.largest(p.Abs(a))
		p.sumProducts("second", a, a)
	},
	"sum": func(p *pass) { p.sum(p.read("a")) },
	"sumSquares": func(p *pass) {
		a := p.read("a")
		p.sumProducts("second", a, a)
	},
	"moments": func(p *pass) {
		d := p.shifted()
		p.sum(d)
		p.sumProducts("second", d, d)
	},
	"normalize": func(p *pass) {
		p.write(p.FMA(p.normalized(), p.readOr("b", p.Number(1)), p.readOr("c", p.SignBit())))
	},
	"addGainGrads": func(p *pass) {
		b := p.read("b")
		p.sumDown("out", func(sum Vec, v []Vec) { p.AddProduct(sum, v[0], v[1]) }, p.normalized(), b)
		p.sumDown("c", func(sum Vec, v []Vec) { p.Target.Add(sum, sum, v[0]) }, b)
	},
	"normGradSums": func(p *pass) {
		g := p.gained()
		p.sum(g)
		p.sumProducts("second", g, p.normalized())
	},
	"normGrad": func(p *pass) {
		g := p.NegFMA(p.normalized(), p.ofRow("second"), p.Sub(p.gained(), p.ofRow("total")))
		p.write(p.Mul(g, p.ofRow("scale")))
	},
}

func function(f func(m maths, x Value) Value) func(p *pass) {
	return func(p *pass) { p.write(f(p.maths, p.read("a"))) }
}

func gradient(slope func(m maths, x Value) Value) func(p *pass) {
	return func(p *pass) { p.write(p.Mul(slope(p.maths, p.read("a")), p.read("b"))) }
}

func (p *pass) shifted() Value { return p.Sub(p.read("a"), p.ofRow("shift")) }

func (p *pass) normalized() Value {
	return p.Mul(p.Sub(p.shifted(), p.ofRow("drift")), p.ofRow("scale"))
}

func (p *pass) gained() Value { return p.Mul(p.read("b"), p.readOr("c", p.Number(1))) }
