package dataset

import (
	"cmp"
	"slices"
)

func mapped[A, B any](items []A, f func(A) B) []B {
	results := make([]B, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func countFunc[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

func distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// commonest gives the most frequent item and its count. The greater wins a tie.
func commonest[T cmp.Ordered](items []T) (best T, n int) {
	counts := map[T]int{}
	for _, item := range items {
		counts[item]++
		if counts[item] > n || counts[item] == n && item > best {
			best, n = item, counts[item]
		}
	}
	return best, n
}
