package gonumblas

// Ddot is x·y in float64.
func (impl Implementation) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if n >= leastDot {
		if result, ok := tryDot(n, x, incX, y, incY); ok {
			return result
		}
	}
	return impl.Implementation.Ddot(n, x, incX, y, incY)
}

// Sdot is x·y in float32.
func (impl Implementation) Sdot(n int, x []float32, incX int, y []float32, incY int) float32 {
	if n >= leastDot {
		if result, ok := tryDot(n, x, incX, y, incY); ok {
			return result
		}
	}
	return impl.Implementation.Sdot(n, x, incX, y, incY)
}

// Dnrm2 is the Euclidean norm of x in float64.
func (impl Implementation) Dnrm2(n int, x []float64, incX int) float64 {
	if n >= leastNorm {
		if result, ok := tryNrm2(n, x, incX); ok {
			return result
		}
	}
	return impl.Implementation.Dnrm2(n, x, incX)
}

// Snrm2 is the Euclidean norm of x in float32.
func (impl Implementation) Snrm2(n int, x []float32, incX int) float32 {
	if n >= leastNorm {
		if result, ok := tryNrm2(n, x, incX); ok {
			return result
		}
	}
	return impl.Implementation.Snrm2(n, x, incX)
}

// Dasum is the sum of |x[i]| in float64.
func (impl Implementation) Dasum(n int, x []float64, incX int) float64 {
	if n >= leastScan {
		if result, ok := tryAsum(n, x, incX); ok {
			return result
		}
	}
	return impl.Implementation.Dasum(n, x, incX)
}

// Sasum is the sum of |x[i]| in float32.
func (impl Implementation) Sasum(n int, x []float32, incX int) float32 {
	if n >= leastScan {
		if result, ok := tryAsum(n, x, incX); ok {
			return result
		}
	}
	return impl.Implementation.Sasum(n, x, incX)
}

// Idamax is the index of the first largest |x[i]| in float64.
func (impl Implementation) Idamax(n int, x []float64, incX int) int {
	if n >= leastScan {
		if result, ok := tryIamax(n, x, incX); ok {
			return result
		}
	}
	return impl.Implementation.Idamax(n, x, incX)
}

// Isamax is the index of the first largest |x[i]| in float32.
func (impl Implementation) Isamax(n int, x []float32, incX int) int {
	if n >= leastScan {
		if result, ok := tryIamax(n, x, incX); ok {
			return result
		}
	}
	return impl.Implementation.Isamax(n, x, incX)
}

// Daxpy computes y += alpha·x in float64.
func (impl Implementation) Daxpy(n int, alpha float64, x []float64, incX int, y []float64, incY int) {
	if n < leastUpdate || !tryAxpy(n, alpha, x, incX, y, incY) {
		impl.Implementation.Daxpy(n, alpha, x, incX, y, incY)
	}
}

// Saxpy computes y += alpha·x in float32.
func (impl Implementation) Saxpy(n int, alpha float32, x []float32, incX int, y []float32, incY int) {
	if n < leastUpdate || !tryAxpy(n, alpha, x, incX, y, incY) {
		impl.Implementation.Saxpy(n, alpha, x, incX, y, incY)
	}
}

// Dscal computes x = alpha·x in float64.
func (impl Implementation) Dscal(n int, alpha float64, x []float64, incX int) {
	if n < leastUpdate || !tryScal(n, alpha, x, incX) {
		impl.Implementation.Dscal(n, alpha, x, incX)
	}
}

// Sscal computes x = alpha·x in float32.
func (impl Implementation) Sscal(n int, alpha float32, x []float32, incX int) {
	if n < leastUpdate || !tryScal(n, alpha, x, incX) {
		impl.Implementation.Sscal(n, alpha, x, incX)
	}
}

// Dswap exchanges x and y in float64.
func (impl Implementation) Dswap(n int, x []float64, incX int, y []float64, incY int) {
	if n < leastScan || !trySwap(n, x, incX, y, incY) {
		impl.Implementation.Dswap(n, x, incX, y, incY)
	}
}

// Sswap exchanges x and y in float32.
func (impl Implementation) Sswap(n int, x []float32, incX int, y []float32, incY int) {
	if n < leastScan || !trySwap(n, x, incX, y, incY) {
		impl.Implementation.Sswap(n, x, incX, y, incY)
	}
}
