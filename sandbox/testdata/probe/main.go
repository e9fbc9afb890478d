// Probe tries one thing from inside a sandbox, and prints how that went.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

func main() {
	if err := try(os.Args[1], os.Args[2:]); err != nil {
		fmt.Print("refused: ", err)
		os.Exit(1)
	}
}

func try(what string, args []string) error {
	switch what {
	case "dial":
		conn, err := net.DialTimeout(args[0], args[1], 2*time.Second)
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	case "loopback":
		l, err := net.Listen("tcp", "localhost:0")
		if err == nil {
			_, err = net.Dial("tcp", l.Addr().String())
		}
		return err
	case "interfaces":
		all, err := net.Interfaces()
		for _, i := range all {
			if i.Flags&net.FlagUp != 0 {
				fmt.Print(i.Name)
			}
		}
		return err
	case "read":
		text, err := os.ReadFile(args[0])
		fmt.Printf("%s", text)
		return err
	case "write":
		n, _ := strconv.Atoi(args[1])
		return os.WriteFile(args[0], make([]byte, n), 0o644)
	case "exec":
		return exec.Command(args[0], "exit", "0").Run()
	case "copy-and-exec":
		program, err := os.ReadFile(args[0])
		if err == nil {
			err = os.WriteFile(args[1], program, 0o755)
		}
		if err != nil {
			panic(err)
		}
		return try("exec", args[1:])
	case "chmod-and-exec":
		_ = os.Chmod(args[0], 0o755)
		return try("exec", args)
	case "unshare":
		cmd := exec.Command(os.Args[0], "exit", "0")
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}
		return cmd.Run()
	case "packet-socket":
		_, err := syscall.Socket(syscall.AF_PACKET, syscall.SOCK_RAW, 0)
		return err
	case "environ":
		fmt.Print(os.Environ())
	case "exit":
		n, _ := strconv.Atoi(args[0])
		fmt.Fprint(os.Stderr, "bye")
		os.Exit(n)
	case "sleep":
		fmt.Print("asleep")
		time.Sleep(time.Hour)
	case "orphan":
		cmd := exec.Command(os.Args[0], "sleep")
		cmd.Stderr = os.Stderr
		return cmd.Start()
	case "flood":
		for {
			os.Stdout.Write(make([]byte, 1000))
		}
	case "allocate":
		block := make([]byte, 1<<30)
		for i := 0; i < len(block); i += 4096 {
			block[i] = 1
		}
		time.Sleep(5 * time.Second)
	case "spawn":
		for range 200 {
			if _, err := syscall.ForkExec("/bin/sleep", []string{"sleep", "60"}, nil); err != nil {
				return err
			}
		}
	case "spin":
		began, before := time.Now(), cpuTime()
		for range 4 {
			go func() {
				for {
				}
			}()
		}
		time.Sleep(time.Second)
		fmt.Print(float64(cpuTime()-before) / float64(time.Since(began)))
	}
	return nil
}

func cpuTime() int64 {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		panic(err)
	}
	return used.Utime.Nano() + used.Stime.Nano()
}
