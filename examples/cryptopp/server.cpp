// The other end, with Crypto++. `ask` writes a request, and `check` reads the reply.
#include <cryptopp/gcm.h>
#include <cryptopp/lea.h>
#include <cryptopp/osrng.h>

#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "protocol.h"

using Gcm = CryptoPP::GCM<CryptoPP::LEA>;
using Bytes = std::vector<uint8_t>;

static Bytes repeated(const std::string &phrase)
{
    Bytes text;
    while (text.size() < 1000)
        text.insert(text.end(), phrase.begin(), phrase.end());
    return text;
}

static int ask()
{
    Bytes text = repeated("sealed packets "), packet(NONCE_BYTES + text.size() + TAG_BYTES);
    uint8_t *nonce = packet.data(), *ciphertext = nonce + NONCE_BYTES;
    CryptoPP::AutoSeededRandomPool().GenerateBlock(nonce, NONCE_BYTES);
    Gcm::Encryption gcm;
    gcm.SetKeyWithIV(KEY, sizeof KEY, nonce, NONCE_BYTES);
    gcm.EncryptAndAuthenticate(ciphertext, ciphertext + text.size(), TAG_BYTES, nonce, NONCE_BYTES,
                               REQUEST, sizeof REQUEST, text.data(), text.size());
    return !std::cout.write(reinterpret_cast<const char *>(packet.data()), packet.size());
}

static bool reply_is_right()
{
    Bytes packet(std::istreambuf_iterator<char>(std::cin), {});
    if (packet.size() < NONCE_BYTES + TAG_BYTES)
        return false;
    Bytes text(packet.size() - NONCE_BYTES - TAG_BYTES);
    const uint8_t *nonce = packet.data(), *ciphertext = nonce + NONCE_BYTES;
    Gcm::Decryption gcm;
    gcm.SetKeyWithIV(KEY, sizeof KEY, nonce, NONCE_BYTES);
    return gcm.DecryptAndVerify(text.data(), ciphertext + text.size(), TAG_BYTES, nonce, NONCE_BYTES,
                                REPLY, sizeof REPLY, ciphertext, text.size())
        && text == repeated("SEALED PACKETS ");
}

int main(int count, char **arguments)
{
    if (count == 2 && std::string(arguments[1]) == "ask")
        return ask();
    bool works = reply_is_right();
    std::cout << (works ? "round trip passed\n" : "round trip FAILED\n");
    return !works;
}
