package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTrainRefusesANetworkThatDoesNotFit(t *testing.T) {
	if ranApart(t) {
		return
	}
	inTinyFolder(t)
	for _, limit := range []string{"-v", "-d"} {
		for hidden, want := range map[string]string{"16384,16000": "GiB of memory", "256,256": "wrote the weights"} {
			direct := process(t, nil, strings.Fields("train plots.csv --target band --epochs 1 --hidden "+hidden)...)
			script := "ulimit " + limit + ` 4000000; exec "$0" "$@"`
			limited := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script}, direct.Args...)...)
			limited.Env = direct.Env
			out, _ := limited.CombinedOutput() // the text says how it ended
			mustMention(t, string(out), want)
		}
	}
}
