package dataset

import (
	"math"
	"slices"
)

// beginNumbers readies the sink for a file that holds nothing but numbers.
func beginNumbers(t *table, how reading) error {
	if err := how.prepare(t); err != nil {
		return err
	}
	return how.sink.begin(t)
}

// markNumberColumns applies to such a file the flags that a text table applies while it is read.
func markNumberColumns(t *table, how reading) error {
	if err := how.prepare(t); err != nil {
		return err
	}
	if marks := columnMarks(t.columns, how.Flags); slices.ContainsFunc(marks, func(m missingMarks) bool { return len(m.numbers) > 0 }) {
		t.rewrite(func(cells []float64) {
			for j, value := range cells {
				if marks[j].isValue(value) {
					cells[j] = math.NaN()
				}
			}
		})
	}
	var codes []int
	for j, c := range t.columns {
		if c.kind == category {
			codes = append(codes, j)
		}
	}
	if len(codes) > 0 {
		t.codesToLevels(codes)
	}
	return nil
}

// rewrite passes each row through change whenever it is read.
func (t *table) rewrite(change func(cells []float64)) {
	read := t.readRow
	t.readRow = func(dst []float64, row int) {
		read(dst, row)
		change(dst)
	}
}

// codesToLevels makes categories of the numbers in the given columns.
func (t *table) codesToLevels(columns []int) {
	indices := make([]map[float64]float64, len(t.columns))
	for _, j := range columns {
		indices[j] = map[float64]float64{}
	}
	t.eachRow(sequence(0, t.rows), func(row int, cells []float64) {
		for _, j := range columns {
			c, code := t.columns[j], cells[j]
			if _, known := indices[j][code]; known || math.IsNaN(code) || c.tooManyLevels {
				continue
			}
			indices[j][code] = float64(len(c.levels))
			if c.levels = append(c.levels, level{formatNumber(code), row + 1}); len(c.levels) > maxLevels {
				c.kind, c.tooManyLevels, c.levels = ignored, true, nil
			}
		}
	})
	t.rewrite(func(cells []float64) {
		for _, j := range columns {
			if !math.IsNaN(cells[j]) {
				cells[j] = indices[j][cells[j]]
			}
		}
	})
}
