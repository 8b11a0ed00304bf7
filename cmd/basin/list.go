package main

import (
	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/output"
)

type listCommand struct{}

func (listCommand) Run(con *console) error {
	var table output.Table
	for _, name := range experiment.Names() {
		plan, err := experiment.Builtin(name)
		if err != nil {
			return err
		}
		table.Add(name, plan.Question())
	}
	return table.Print(con.stdout)
}
