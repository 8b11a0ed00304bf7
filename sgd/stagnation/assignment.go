package stagnation

import "math"

// An assignment gives each row of a square cost matrix a column of its own, at
// the least total cost, by the Hungarian method with shortest augmenting paths.
type assignment struct {
	cancelled func() bool
	costs     costRows

	rowPrice, columnPrice []float64
	owner                 []int // the row that holds each column
	slack                 []float64
	via                   []int // the row from which each column is reached
	visited               []bool
}

// costRows gives a row of finite costs, which lasts until the next call.
type costRows interface{ costRow(i int) []float64 }

const unassigned = -1

func newAssignment(size int, cancelled func() bool) *assignment {
	return &assignment{
		cancelled: cancelled,
		rowPrice:  make([]float64, size), columnPrice: make([]float64, size), slack: make([]float64, size),
		owner: make([]int, size), via: make([]int, size), visited: make([]bool, size),
	}
}

// solve sets column[i] to row i's column. Once cancelled, it gives any columns.
func (a *assignment) solve(column []int, costs costRows) {
	n := len(column)
	a.costs = costs
	for j := range n {
		a.owner[j], a.columnPrice[j] = unassigned, 0
	}
	// Near a minimum every row gets its cheapest column, and this loop is all.
	for i := range column {
		if a.cancelled() {
			clear(column)
			return
		}
		cheapest, least := 0, math.Inf(1)
		for j, cost := range costs.costRow(i) {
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
			if a.augment(i, column); a.cancelled() {
				clear(column)
				return
			}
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
		if a.cancelled() {
			return
		}
		end = a.nearestColumn(row)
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
func (a *assignment) nearestColumn(row int) int {
	nearest := unassigned
	for j, cost := range a.costs.costRow(row) {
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
