//go:build !unix

package store

import "io/fs"

func ownerOf(fs.FileInfo) (user, group int) { return -1, -1 }
