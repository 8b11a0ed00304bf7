package stagnation

import "math"

// An assignment gives each row of a square cost matrix a column of its own, at
// the least total cost, by the Hungarian method with shortest augmenting paths.
type assignment struct {
	cost []float64 // row-major and finite

	rowPrice, columnPrice []float64
	owner                 []int // the row that holds each column
	slack                 []float64
	via                   []int // the row from which each column is reached
	visited               []bool
}

const unassigned = -1

func newAssignment(size int) *assignment {
	return &assignment{
		cost:     make([]float64, size*size),
		rowPrice: make([]float64, size), columnPrice: make([]float64, size), slack: make([]float64, size),
		owner: make([]int, size), via: make([]int, size), visited: make([]bool, size),
	}
}

// solve sets column[i] to row i's column.
func (a *assignment) solve(column []int) {
	n := len(column)
	for j := range n {
		a.owner[j], a.columnPrice[j] = unassigned, 0
	}
	// Near a minimum every row gets its cheapest column, and this loop is all.
	for i := range column {
		cheapest, least := 0, math.Inf(1)
		for j, cost := range a.cost[i*n:][:n] {
			if cost < least {
				cheapest, least = j, cost
			}
		}
		a.rowPrice[i], column[i] = least, unassigned
		if a.owner[cheapest] == unassigned {
			a.owner[cheapest], column[i] = i, cheapest
		}
	}
	for i := range column {
		if column[i] == unassigned {
			a.augment(i, column)
		}
	}
}

// augment grows a tree of tight pairs from the row until it meets a free
// column, then shifts the assignments along that path.
func (a *assignment) augment(root int, column []int) {
	n := len(column)
	for j := range n {
		a.slack[j], a.visited[j] = math.Inf(1), false
	}
	end := unassigned
	for row := root; row != unassigned; row = a.owner[end] {
		end = a.nearestColumn(row, n)
		step := a.slack[end]
		a.rowPrice[root] += step
		for j := range n {
			if a.visited[j] {
				a.rowPrice[a.owner[j]] += step
				a.columnPrice[j] -= step
			} else {
				a.slack[j] -= step
			}
		}
		a.visited[end] = true
	}
	for end != unassigned {
		row := a.via[end]
		a.owner[end] = row
		column[row], end = end, column[row]
	}
}

// nearestColumn adds a row to the tree, and returns the column outside the tree
// with the least slack.
func (a *assignment) nearestColumn(row, n int) int {
	nearest := unassigned
	for j, cost := range a.cost[row*n:][:n] {
		if a.visited[j] {
			continue
		}
		if slack := cost - a.rowPrice[row] - a.columnPrice[j]; slack < a.slack[j] {
			a.slack[j], a.via[j] = slack, row
		}
		if nearest == unassigned || a.slack[j] < a.slack[nearest] {
			nearest = j
		}
	}
	return nearest
}
