// Two threads spend their time as 5:3:2, for the given seconds.
package main

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

func threadTime() time.Duration {
	const threadClock = 3
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}

//go:noinline
func burn(length time.Duration) (x int) {
	for stop := threadTime() + length; threadTime() < stop; {
		for i := 0; i < 200000; i++ {
			x += i ^ x
		}
	}
	return x
}

//go:noinline
func half() { burn(15500 * time.Microsecond) }

//go:noinline
func third() { burn(9300 * time.Microsecond) }

//go:noinline
func fifth() { burn(6200 * time.Microsecond) }

func mix() {
	runtime.LockOSThread()
	for {
		half()
		third()
		fifth()
	}
}

func main() {
	seconds, _ := strconv.Atoi(os.Args[1])
	go mix()
	go mix()
	time.Sleep(time.Duration(seconds) * time.Second)
}
