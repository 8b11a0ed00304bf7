module github.com/basin/basin/gen

go 1.26.0

require github.com/mmcloughlin/avo v0.6.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

require (
	github.com/basin/basin v0.0.0
	golang.org/x/arch v0.33.0
	golang.org/x/mod v0.33.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/tools v0.42.0
)

replace github.com/basin/basin => ../
