// Package worker drives a peer that runs in a process of its own. That keeps
// cgo out of the module, lets libraries that export the same symbols meet in
// one run, and puts the timing loop on the peer's side.
//
// A worker reads requests from its standard input, one a line, and answers
// each with "ok REPLY" or "error MESSAGE". Operands and results are raw arrays
// in files of its working folder.
//
//	version             the library's version and the code it chose for this CPU
//	setup KIND ARGS...  loads a case, compiles and packs; replies with the names of its forms
//	time FORM CALLS     runs form number FORM; replies with the nanoseconds taken
//	check FORM          likewise for one call, whose output it writes to the file "result"
//
// The other side is in workers/worker.h, workers/worker.py and workers/gomlx.
package worker

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// ResultFile is where a worker leaves the output of a checked call.
const ResultFile = "result"

// Worker is a running peer.
type Worker struct {
	Version string

	command  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Scanner
	stderr   bytes.Buffer
	exit     error // set once the process has ended
}

// Start runs command as a worker and asks for its version.
func Start(command *exec.Cmd) (*Worker, error) {
	w := &Worker{command: command}
	command.Stderr = &w.stderr
	var err error
	if w.requests, err = command.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.replies = bufio.NewScanner(replies)
	if err := command.Start(); err != nil {
		return nil, err
	}
	if w.Version, err = w.ask("version"); err != nil {
		w.Stop()
		return nil, err
	}
	return w, nil
}

// Setup loads a case and returns the names of the forms that the peer has for it.
func (w *Worker) Setup(request string) ([]string, error) {
	reply, err := w.ask("setup " + request)
	return strings.Fields(reply), err
}

// Time runs a form the given number of times.
func (w *Worker) Time(form, calls int) (time.Duration, error) {
	return w.askDuration(fmt.Sprintf("time %d %d", form, calls))
}

// Check runs a form once and has it write ResultFile.
func (w *Worker) Check(form int) (time.Duration, error) {
	return w.askDuration(fmt.Sprintf("check %d", form))
}

// Stopped reports whether the process has ended.
func (w *Worker) Stopped() bool { return w.exit != nil }

// Stop ends the process and waits for it.
func (w *Worker) Stop() {
	if w.Stopped() {
		return
	}
	_ = w.requests.Close() // fails only if the process is gone already
	_ = w.command.Wait()   // the state is reported below
	lines := strings.Split(strings.TrimSpace(w.stderr.String()), "\n")
	w.exit = fmt.Errorf("the worker ended (%v) %s", w.command.ProcessState, lines[len(lines)-1])
}

func (w *Worker) askDuration(request string) (time.Duration, error) {
	reply, err := w.ask(request)
	if err != nil {
		return 0, err
	}
	nanoseconds, err := strconv.ParseInt(reply, 10, 64)
	return time.Duration(nanoseconds), err
}

func (w *Worker) ask(request string) (string, error) {
	if _, err := fmt.Fprintln(w.requests, request); err == nil {
		// Some libraries print notices of their own, which are passed over.
		for w.replies.Scan() {
			switch status, reply, _ := strings.Cut(w.replies.Text(), " "); status {
			case "ok":
				return strings.TrimSpace(reply), nil
			case "error":
				return "", errors.New(reply)
			}
		}
	}
	w.Stop()
	return "", w.exit
}
