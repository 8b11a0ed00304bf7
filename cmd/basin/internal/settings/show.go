package settings

import (
	"fmt"
	"strings"
)

// TOML writes out every setting of the plan, with comments, in a form that Parse reads back.
func (p *Plan) TOML() string {
	var out strings.Builder
	following := p.baseValues()
	following.follow(p)
	for _, k := range allKeys {
		if !p.has(k) {
			continue
		}
		fmt.Fprintf(&out, "# %s\n", k.field.Tag.Get("help"))
		if allowed := k.allowed(); allowed != "" {
			fmt.Fprintf(&out, "# (%s)\n", allowed)
		}
		switch v := p.value(k.name); {
		case v != nil:
			fmt.Fprintf(&out, "%s = %s\n\n", k.name, spaced(v))
		case k.name == "tbar":
			steps := following.Decode().Steps
			fmt.Fprintf(&out, "# tbar = [0, %d, %d]\n\n", steps/2, steps)
		default:
			fmt.Fprintf(&out, "# %s = %s\n\n", k.name, spaced(following.of(k)))
		}
	}
	if p.withData {
		fmt.Fprintf(&out, "# The population, unless --data names another.\n[data]\nfile = %s\nflags = %s\n",
			encode(p.Data.File), encode(p.Data.Flags))
		if p.Data.Test != "" {
			fmt.Fprintf(&out, "test = %s\ntest_labels = %s\n", encode(p.Data.Test), encode(p.Data.TestLabels))
		}
		out.WriteString("\n")
	}
	p.writeSweep(&out)
	for _, c := range p.Cases {
		c.write(&out)
	}
	return out.String()
}

func (p *Plan) writeSweep(out *strings.Builder) {
	out.WriteString("# A sweep runs every combination of the values it lists, in place of those above.\n")
	if len(p.Sweep) == 0 {
		out.WriteString("# [sweep]\n# seed = [1, 2, 3]\n")
		return
	}
	out.WriteString("[sweep]\n")
	for _, axis := range p.Sweep {
		fmt.Fprintf(out, "%s = %s\n", axis.Key, spaced(encode(axis.Values)))
	}
}

func (c Case) write(out *strings.Builder) {
	fmt.Fprintf(out, "\n[[case]]\nname = %s\n", encode(c.Name))
	for _, k := range allKeys {
		if v, ok := c.Values[k.name]; ok {
			fmt.Fprintf(out, "%s = %s\n", k.name, spaced(v))
		}
	}
	for _, axis := range c.Sweep {
		fmt.Fprintf(out, "sweep.%s = %s\n", axis.Key, spaced(encode(axis.Values)))
	}
}

func (k key) allowed() string {
	if words := Choices(k.name); words != nil {
		return strings.Join(words, ", ")
	}
	return strings.TrimSpace(k.limits())
}

// spaced puts a space after each comma of a list. No list holds free text.
func spaced(v Value) string {
	if strings.HasPrefix(string(v), "[") {
		return strings.ReplaceAll(string(v), ",", ", ")
	}
	return string(v)
}
