// Crypto++'s end of an exchange.
#include <cryptopp/aes.h>
#include <cryptopp/ccm.h>
#include <cryptopp/chachapoly.h>
#include <cryptopp/cmac.h>
#include <cryptopp/eax.h>
#include <cryptopp/gcm.h>
#include <cryptopp/hight.h>
#include <cryptopp/lea.h>

#include "exchange.h"

using namespace CryptoPP;

// The nonce is set just once, since Crypto++'s EAX goes wrong after a second time.
static int run(AuthenticatedSymmetricCipher &&mode, request *r)
{
    field in = r->text;
    ConstByteArrayParameter nonce(r->nonce.bytes, r->nonce.size, false);
    mode.SetKey(r->key.bytes, r->key.size,
                MakeParameters(Name::IV(), nonce)(Name::DigestSize(), int(r->tag.size), false));
    if (mode.NeedsPrespecifiedDataLengths())
        mode.SpecifyDataLengths(r->ad.size, in.size);
    mode.Update(r->ad.bytes, r->ad.size);
    mode.ProcessString(r->text.bytes, in.bytes, in.size);
    if (r->opens)
        return mode.TruncatedVerify(r->tag.bytes, r->tag.size);
    mode.TruncatedFinal(r->tag.bytes, r->tag.size);
    return 1;
}

template <class Mode> static int aead(request *r)
{
    return r->opens ? run(typename Mode::Decryption(), r) : run(typename Mode::Encryption(), r);
}

template <class Cipher> static int cmac(request *r)
{
    CMAC<Cipher> mac(r->key.bytes, r->key.size);
    if (r->opens)
        return mac.VerifyTruncatedDigest(r->tag.bytes, r->tag.size, r->text.bytes, r->text.size);
    mac.CalculateTruncatedDigest(r->tag.bytes, r->tag.size, r->text.bytes, r->text.size);
    return 1;
}

static const struct {
    const char *name;
    int (*serve)(request *);
} SERVED[] = {
    {"aes-128-cmac", cmac<AES>},       {"lea-128-cmac", cmac<LEA>},
    {"aes-128-ccm", aead<CCM<AES>>},   {"lea-128-ccm", aead<CCM<LEA>>},
    {"aes-128-gcm", aead<GCM<AES>>},   {"lea-128-gcm", aead<GCM<LEA>>},
    {"aes-128-eax", aead<EAX<AES>>},   {"lea-128-eax", aead<EAX<LEA>>},
    {"hight-cmac", cmac<HIGHT>},       {"hight-eax", aead<EAX<HIGHT>>},
    {"chacha20-poly1305", aead<ChaCha20Poly1305>},
};

static int serve(request *r)
{
    for (const auto &each : SERVED)
        if (!strcmp(each.name, r->name))
            return each.serve(r);
    return 0;
}
