package sgd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/basin/basin/sgd/internal/mlp"
)

// An Activation is the function σ of the hidden units.
type Activation uint8

// The activations. ReLU's slope at 0 is 1.
const (
	ReLU Activation = iota
	Tanh
	Linear // σ(z) = z
)

// A Loss scores one example. Below, r is the vector f(x) - y.
type Loss uint8

// The losses.
const (
	Bounded      Loss = iota // 1 - exp(-|r|²/2)
	Squared                  // |r|²/2
	CrossEntropy             // -ln softmax(f(x))[y], for the class y
	Hinge                    // max(0, 1 - y·f(x)) for y = ±1, summed over the outputs
)

func activationNames() (names []string) {
	for _, a := range mlp.Activations {
		names = append(names, a.Name)
	}
	return names
}

func lossNames() (names []string) {
	for _, l := range mlp.Losses {
		names = append(names, l.Name)
	}
	return names
}

// String is "relu", "tanh" or "linear".
func (a Activation) String() string { return nameOf(activationNames(), a) }

// MarshalText writes [Activation.String].
func (a Activation) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads [Activation.String].
func (a *Activation) UnmarshalText(text []byte) error {
	return parseName(a, "activation", activationNames(), text)
}

// String is "bounded", "squared", "cross-entropy" or "hinge".
func (l Loss) String() string { return nameOf(lossNames(), l) }

// MarshalText writes [Loss.String].
func (l Loss) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads [Loss.String].
func (l *Loss) UnmarshalText(text []byte) error { return parseName(l, "loss", lossNames(), text) }

func nameOf[E ~uint8](names []string, value E) string {
	if int(value) >= len(names) {
		return "unknown"
	}
	return names[value]
}

func parseName[E ~uint8](dst *E, kind string, names []string, text []byte) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("unknown %s %q: use one of %s", kind, text, strings.Join(names, ", "))
	}
	*dst = E(i)
	return nil
}
