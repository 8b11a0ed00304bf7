// Package repository has only tests: of the direction of imports, and of the docs.
package repository
