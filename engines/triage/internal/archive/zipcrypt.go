package archive

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"encoding/binary"
	"hash/crc32"
	"io"

	"glovebox/engines/triage/internal/sample"
)

// unlock gives consume the member's bytes, if the password is right.
func (e entry) unlock(password string, consume func(io.Reader) error) error {
	if e.Method == methodAES {
		return e.unlockAES(password, consume)
	}
	keys := &zipCrypto{0x12345678, 0x23456789, 0x34567890}
	for _, c := range []byte(password) {
		keys.update(c)
	}
	r := cipher.StreamReader{S: keys, R: buffered(e.raw)}
	var header [12]byte
	check := byte(e.CRC32 >> 24)
	if e.Flags&flagDescriptor != 0 {
		check = byte(e.ModifiedTime >> 8) // the format checks against this raw field
	}
	// One wrong password in 256 passes this check. The checksum then rejects it.
	if _, err := io.ReadFull(r, header[:]); err != nil || header[11] != check {
		return ErrPassword
	}
	return e.expand(r, consume)
}

// zipCrypto is the traditional cipher of APPNOTE.TXT, section 6.1. It only decrypts.
type zipCrypto [3]uint32

func (k *zipCrypto) update(plain byte) {
	k[0] = crc32.IEEETable[byte(k[0])^plain] ^ k[0]>>8
	k[1] = (k[1]+k[0]&0xff)*134775813 + 1
	k[2] = crc32.IEEETable[byte(k[2])^byte(k[1]>>24)] ^ k[2]>>8
}

func (k *zipCrypto) XORKeyStream(dst, src []byte) {
	for i, c := range src {
		t := k[2] | 2
		dst[i] = c ^ byte(t*(t^1)>>8)
		k.update(dst[i])
	}
}

// unlockAES follows WinZip's AE-1 and AE-2: salt, verifier, ciphertext, authentication code.
func (e entry) unlockAES(password string, consume func(io.Reader) error) error {
	const aesField, rounds, verifier, code = 0x9901, 1000, 2, 10
	extra := sample.Bytes(e.Extra)
	for extra.Size() > 0 && extra.LE(0, 2).U16(0) != aesField {
		extra = extra.Slice(4+extra.LE(2, 2).U16(0), extra.Size())
	}
	field := extra.LE(4, 7)
	keySize := 8 + 8*field.U8(4)
	salt := keySize / 2
	keys, err := pbkdf2.Key(sha1.New, password, e.raw.At(0, salt), rounds, int(2*keySize+verifier))
	if err != nil {
		return err
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return ErrUnsupported
	}
	if !e.raw.Is(salt, string(keys[2*keySize:])) {
		return ErrPassword
	}
	end, mac := e.raw.Size()-code, hmac.New(sha1.New, keys[keySize:2*keySize])
	sealed := io.TeeReader(buffered(e.raw.Slice(salt+verifier, end-salt-verifier)), mac)
	e.Method, e.unchecked = uint16(field.U16(5)), true // AE-2 has no checksum; the code does its work
	if err := e.expand(cipher.StreamReader{S: &littleCounter{block: block, used: aes.BlockSize}, R: sealed}, consume); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, sealed); err != nil || !e.raw.Is(end, string(mac.Sum(nil)[:code])) {
		return ErrPassword
	}
	return nil
}

// littleCounter is counter mode with a little-endian counter, which [cipher.NewCTR] lacks.
type littleCounter struct {
	block        cipher.Block
	counter, pad [aes.BlockSize]byte
	used         int
}

func (c *littleCounter) XORKeyStream(dst, src []byte) {
	for i, b := range src {
		if c.used == aes.BlockSize {
			binary.LittleEndian.PutUint64(c.counter[:], binary.LittleEndian.Uint64(c.counter[:])+1)
			c.block.Encrypt(c.pad[:], c.counter[:])
			c.used = 0
		}
		dst[i] = b ^ c.pad[c.used]
		c.used++
	}
}
