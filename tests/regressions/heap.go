// Keeps some megabytes in a cache, and writes Go's own heap profile.
// Usage: heap MEGABYTES FILE
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
)

var kept [][]byte

//go:noinline
func loadTables() {
	for i := 0; i < 40<<10; i++ {
		kept = append(kept, make([]byte, 1<<10))
	}
}

//go:noinline
func fillCache(megabytes int) {
	for i := 0; i < megabytes<<8; i++ {
		kept = append(kept, make([]byte, 4<<10))
	}
}

func main() {
	megabytes, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	loadTables()
	fillCache(megabytes)
	runtime.GC()
	file, err := os.Create(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	if err := pprof.WriteHeapProfile(file); err != nil {
		log.Fatal(err)
	}
}
