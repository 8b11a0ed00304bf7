package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/basin/basin/sgd"
)

// Kind is what the settings need to know of a kind of experiment.
type Kind struct {
	// Groups are the parts of Settings that it reads beside General.
	Groups []string
	// Claims are the words that its key claim takes, with the default first.
	Claims []string
	// NeedsTeacher says that it is about a function of its own, and takes no data file.
	NeedsTeacher bool
	// Defaults take the place of the keys' own.
	Defaults Values
}

var kinds = map[string]Kind{}

// AddKind makes a kind known. It is for init functions.
func AddKind(name string, k Kind) { kinds[name] = k }

// choices has the words that a key takes, for the keys whose words are defined elsewhere.
var choices = map[string]func() []string{
	"kind":       func() []string { return slices.Sorted(maps.Keys(kinds)) },
	"claim":      allClaims,
	"activation": namesOf[sgd.Activation],
	"loss":       namesOf[sgd.Loss],
}

// SetChoices says where to find the words that a key takes. It is for init functions.
func SetChoices(key string, words func() []string) { choices[key] = words }

// Choices returns the words that a key takes, or nil if it takes any text.
func Choices(name string) []string {
	if words := choices[name]; words != nil {
		return words()
	}
	k, _ := keyNamed(name)
	if list, ok := k.field.Tag.Lookup("oneof"); ok {
		return strings.Split(list, ",")
	}
	return nil
}

func allClaims() (claims []string) {
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		claims = append(claims, kinds[name].Claims...)
	}
	return claims
}

// namesOf lists the rows of one of the library's tables.
func namesOf[E interface {
	~uint8
	fmt.Stringer
}]() (names []string) {
	const beyond = 255
	for e := E(0); e.String() != E(beyond).String(); e++ {
		names = append(names, e.String())
	}
	return names
}
