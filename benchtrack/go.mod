module github.com/basin/basin/benchtrack

go 1.26.0

require (
	github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794
	golang.org/x/perf v0.0.0-20260929162123-406019bb8b68
	golang.org/x/text v0.45.0
)
