package sampler

// Counted turns a sampler of examples into one of a table's rows, which takes every row
// at every step. A row's importance is the sum of those of the step's examples that are
// copies of it. Example i is a copy of row rowOf[i], and a step has perStep examples.
func (s Sampler[T]) Counted(rowOf []int, rows, perStep int) Sampler[T] {
	sums := make([]float64, rows) // float32 stops counting at 2²⁴
	count := func(importances []T, _ uint64) {
		s.addStep(sums, rowOf, perStep)
		for row, sum := range sums {
			importances[row] = T(sum)
		}
		clear(sums)
	}
	if s.Rows != nil || s.Importances != nil {
		return Sampler[T]{Importances: newReader(rows, count)}
	}
	fixed := make([]T, rows)
	count(fixed, 0)
	return Sampler[T]{Fixed: fixed}
}

func (s Sampler[T]) addStep(sums []float64, rowOf []int, perStep int) {
	switch {
	case s.Rows != nil:
		for left := perStep; left > 0; {
			examples := s.Rows.Next(left)
			for _, i := range examples {
				sums[rowOf[i]]++
			}
			left -= len(examples)
		}
	case s.Importances != nil:
		for i, importance := range s.Importances.Next(perStep) {
			sums[rowOf[i]] += float64(importance)
		}
	default:
		for _, row := range rowOf {
			sums[row]++
		}
	}
}
