package main

import . "github.com/basin/basin/gen/simd"

func init() {
	register(File{Package: "vecmath", Name: "adam", Kernels: []Kernel{
		{Name: "adam", Params: "w, m, v, grad *T, n int, f *AdamFactors[T]", Body: adamKernel},
	}})
}

// adamKernel is vecmath.Adam.
func adamKernel(t Target) {
	pool, f := t.Vectors(), StructArg("f")
	factor := func(name string) Vec { return pool.TakeBroadcast(f.At(name)) }
	beta1, rest1, beta2, rest2 := factor("Beta1"), factor("Rest1"), factor("Beta2"), factor("Rest2")
	unbias2, epsilon, keep, rate := factor("Unbias2"), factor("Epsilon"), factor("Keep"), factor("Rate")
	x, mean, size, spare := pool.Take(), pool.Take(), pool.Take(), pool.Take()
	w, m, v, grad := LoadArg("w"), LoadArg("m"), LoadArg("v"), LoadArg("grad")
	t.EachVector(LoadArg("n"), &pool, func(s Slot) {
		s.Load(x, s.In(grad))
		t.Mul(mean, rest1, x)
		t.AddProduct(mean, beta1, s.Operand(s.In(m), spare))
		s.Store(s.In(m), mean)

		t.Mul(size, rest2, x)
		t.Mul(size, size, x)
		t.AddProduct(size, beta2, s.Operand(s.In(v), spare))
		s.Store(s.In(v), size)

		t.Sqrt(size, size)
		t.MulAdd(size, unbias2, epsilon)
		t.Div(mean, mean, size)
		t.Mul(x, keep, s.Operand(s.In(w), spare))
		t.SubProduct(x, rate, mean)
		s.Store(s.In(w), x)
	})
}
