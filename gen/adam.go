package main

import . "github.com/basin/basin/gen/simd"

func init() {
	register(File{Package: "vecmath", Name: "adam", Kernels: []Kernel{
		{Name: "adam", Params: "w, m, v, grad *T, n int, f *AdamFactors[T]", Body: adamKernel},
	}})
}

// adamKernel is vecmath.Adam. It reads several vectors of each array before it writes
// any, which is twice as fast beyond L2 as going to and fro.
func adamKernel(t Target) {
	e, f, pool := t.NewExpression(), StructArg("f"), t.Vectors()
	factor := func(name string) Value { return e.Held(pool.TakeBroadcast(f.At(name))) }
	s, w, m, v := e.NewSweep(), LoadArg("w"), LoadArg("m"), LoadArg("v")

	grad := s.Read(LoadArg("grad"))
	mean := e.FMA(s.Read(m), factor("Beta1"), e.Mul(grad, factor("Rest1")))
	square := e.FMA(s.Read(v), factor("Beta2"), e.Mul(e.Mul(grad, factor("Rest2")), grad))
	kept := e.Mul(s.Read(w), factor("Keep"))
	s.Write(m, mean)
	s.Write(v, square)
	size := e.FMA(e.Sqrt(square), factor("Unbias2"), factor("Epsilon"))
	s.Write(w, e.NegFMA(factor("Rate"), e.Div(mean, size), kept))

	tail := t.TailOf(Arg("n"), &pool)
	s.Loop(Arg("n"), tail, pool)
}
