package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// An encoding says how columns become inputs, and outputs an answer: see docs/train.md.
type encoding struct {
	Features []feature
	Target   struct {
		Classes         []string
		Mean, Deviation float64
	}
	FillsGaps bool `json:"fills_gaps"`
}

type feature struct {
	Column         string
	Categories     []string // nil for a number
	Min, Max, Fill float64
	MarksGaps      bool `json:"marks_gaps"`
}

func (f *feature) inputs() int {
	if f.MarksGaps {
		return max(1, len(f.Categories)) + 1
	}
	return max(1, len(f.Categories))
}

func (e *encoding) inputs() int {
	n := 1 // the last is always 1
	for _, f := range e.Features {
		n += f.inputs()
	}
	return n
}

// A row has a number or a category's text for each column.
type row map[string]json.RawMessage

type answer struct {
	Class *string  `json:"class,omitempty"`
	Value *float64 `json:"value,omitempty"`
}

func (e *encoding) encode(x []float32, r row) error {
	clear(x)
	for _, f := range e.Features {
		cell := r[f.Column]
		missing := cell == nil || string(cell) == "null"
		if missing && !e.FillsGaps {
			return fmt.Errorf("%q is missing", f.Column)
		}
		if err := f.encode(x[:f.inputs()], cell, missing); err != nil {
			return fmt.Errorf("%q: %w", f.Column, err)
		}
		x = x[f.inputs():]
	}
	x[0] = 1
	return nil
}

func (f *feature) encode(x []float32, cell json.RawMessage, missing bool) error {
	number, category := f.Fill, ""
	switch {
	case missing:
		if f.MarksGaps {
			x[len(x)-1] = 1
		}
	case f.Categories == nil:
		if json.Unmarshal(cell, &number) != nil {
			return errors.New("it must be a number")
		}
	case json.Unmarshal(cell, &category) != nil || !slices.Contains(f.Categories, category):
		return fmt.Errorf("it must be one of %q", f.Categories)
	default:
		x[slices.Index(f.Categories, category)] = 1
	}
	if f.Max > f.Min {
		x[0] = float32((number - f.Min) / (f.Max - f.Min))
	}
	if math.IsInf(float64(x[0]), 0) {
		return errors.New("it is too large")
	}
	return nil
}

func (e *encoding) decode(y []float32) (answer, error) {
	largest := slices.Max(y)
	switch {
	case math.IsNaN(float64(largest)) || math.IsInf(float64(largest), 0):
		return answer{}, errors.New("its values are too large for the network")
	case e.Target.Classes != nil:
		return answer{Class: &e.Target.Classes[slices.Index(y, largest)]}, nil
	}
	return answer{Value: new(e.Target.Mean + float64(e.Target.Deviation*float64(largest)))}, nil
}
