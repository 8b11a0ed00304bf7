package settings

import (
	"fmt"
	"slices"
	"strings"
)

// Apply makes a command line's assignments, and returns notes on what else they changed.
// The user answers only for the keys assigned: a value of the plan's own may go unread because of them.
func (p *Plan) Apply(assignments []string) (notes []string, err error) {
	if len(assignments) == 0 {
		return nil, nil
	}
	written, _ := p.layOut() // a plan that is too large as written has no points, and the assignments may yet mend it
	var mustBeRead []string
	for _, c := range p.unread(written) {
		mustBeRead = append(mustBeRead, c.key)
	}
	for _, assignment := range assignments {
		name, _ := assigned(assignment)
		delete(p.Values, rivals[name])
	}
	for _, assignment := range assignments {
		displaced, err := p.Set(assignment)
		if err != nil {
			return nil, err
		}
		if displaced {
			notes = append(notes, assignment+" replaces the values that its sweep or cases give")
		}
	}
	for _, assignment := range assignments {
		name, _ := assigned(assignment)
		mustBeRead = append(mustBeRead, name)
		if other, choice, ok := p.impliedBy(name); ok {
			p.Values[other] = encode(choice)
			notes = append(notes, fmt.Sprintf("setting %s = %q, which %s needs", other, choice, name))
		}
	}
	points, err := p.layOut()
	for _, c := range p.unread(points) {
		if !slices.Contains(mustBeRead, c.key) && !isSwept(points, c.key) {
			p.overruled = append(p.overruled, c.key)
			notes = append(notes, fmt.Sprintf("its own %s has no effect now, since that needs %s", c.key, c.needs))
		}
	}
	return notes, err
}

// rivals are the keys that say the same thing in two ways. Assigning one drops the plan's own value of the other.
var rivals = map[string]string{"at": "every", "every": "at"}

// assigned returns the key of "KEY=VALUE" or "sweep.KEY=[VALUES]".
func assigned(assignment string) (name string, swept bool) {
	name, _, _ = strings.Cut(assignment, "=")
	return strings.CutPrefix(strings.TrimSpace(name), "sweep.")
}

// impliedBy returns the choice that assigning a key can only mean, if the plan has left that choice open.
func (p *Plan) impliedBy(name string) (other, choice string, ok bool) {
	switch {
	case name == "momentum":
		other, choice = "optimizer", "momentum"
	case name == "beta1", name == "beta2", name == "adam_epsilon":
		other, choice = "optimizer", "adam"
	case name == "sampling" && Text(p.Values[name]) != "replacement",
		name == "gradient" && Text(p.Values[name]) == "online":
		other, choice = "rule", "minibatch"
	case name == "weights":
		other, choice = "start", "given"
	default:
		return "", "", false
	}
	return other, choice, !slices.ContainsFunc(p.layers(), func(l *Layer) bool {
		return l.Values[other] != nil || slices.ContainsFunc(l.Sweep, func(a Axis) bool { return a.Key == other })
	})
}
