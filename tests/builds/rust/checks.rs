//! Uses every kind of module, as a user would.

#![forbid(unsafe_code)]

use crate::{expected, is_wiped_by_drop};
use aead::{block, built_in, cbc, hash, mac, permutation, stream, Error};
use core::mem::{align_of, size_of};

const KEY: [u8; 16] = *b"sixteen byte key";
const NONCE: [u8; 12] = *b"twelve bytes";
const MESSAGE: [u8; 24] = *b"three blocks of message.";

pub fn all() {
    packets();
    tags_and_digests();
    blocks();
    streams();
    #[cfg(feature = "protected")]
    protected::all();
}

fn packets() {
    let key: aead::Key = aead::Key::new(&KEY).unwrap();
    let (mut sealed, mut opened) = ([0; 24], [1; 24]);
    let tag = key.seal(&mut sealed, &MESSAGE, &NONCE, b"header").unwrap();
    assert!(sealed == expected::SEALED && tag == expected::SEAL_TAG);
    assert!(key.open(&mut opened, &tag, &sealed, &NONCE, b"header") == Ok(()));
    assert!(opened == MESSAGE);
    assert!(key.open(&mut opened[1..], &tag, &sealed, &NONCE, b"header") == Err(Error::BadLength));
    assert!(opened == MESSAGE);
    assert!(key.open(&mut opened, &tag, &sealed, &NONCE, b"forged") == Err(Error::BadTag));
    assert!(opened == [0; 24]);

    let mut buffer = MESSAGE;
    assert!(key.seal_in_place(&mut buffer, &NONCE, b"header") == Ok(tag) && buffer == sealed);
    assert!(built_in::open_in_place(&mut buffer, &tag, &NONCE, b"header") == Ok(()));
    assert!(buffer == MESSAGE);
    sealed[23] ^= 1;
    assert!(key.open_in_place(&mut sealed, &tag, &NONCE, b"header") == Err(Error::BadTag));

    let short = aead::Key::<5, 4>::new(&KEY).unwrap();
    assert!(short.seal(&mut [], &[], b"nonce", &[]) == Ok(expected::SHORT_TAG));
    assert!(aead::Key::<12, 3>::new(&KEY).err() == Some(Error::BadLength));
    assert!([size_of::<aead::Key>(), align_of::<aead::Key>()] == expected::KEY_LAYOUT);
    assert!(is_wiped_by_drop(key, size_of::<aead::Key>()));
    assert!(aead::selftest() == Ok(()));
}

fn tags_and_digests() {
    let key: mac::Key = mac::Key::new(&KEY).unwrap();
    assert!(key.mac(&MESSAGE) == Ok(expected::MAC));
    assert!(key.verify(&expected::MAC, &MESSAGE) == Ok(()));
    assert!(key.verify(&expected::MAC, &MESSAGE[1..]) == Err(Error::BadTag));
    let (mut tagging, mut hashing) = (key.init().unwrap(), hash::init());
    for piece in MESSAGE.chunks(5) {
        assert!(tagging.final_verify(&expected::MAC) == Err(Error::BadTag));
        tagging.update(piece).unwrap();
        hashing.update(piece);
    }
    assert!(tagging.finalize() == Ok(expected::MAC) && tagging.final_verify(&expected::MAC).is_ok());
    assert!(hashing.finalize() == expected::DIGEST && hash::hash(&MESSAGE) == expected::DIGEST);
    assert!(is_wiped_by_drop(hashing, size_of::<hash::State>()));
}

fn blocks() {
    let (key, inverse) = (block::Key::new(&KEY), block::DecryptKey::new(&KEY));
    let (mut one, mut all) = (*b"three bl", [0; 24]);
    key.encrypt_in_place(&mut one);
    key.encrypt_blocks(&mut all, &MESSAGE).unwrap();
    assert!(all == expected::ECB && one == all[..8]);
    assert!(inverse.decrypt_blocks_in_place(&mut all[1..]) == Err(Error::BadLength));
    assert!(inverse.decrypt_blocks_in_place(&mut all) == Ok(()) && all == MESSAGE);

    let (mut counter, mut pieces) = (*b"three bl", [0; 24]);
    let mut state = key.ctr_init(&counter);
    all = [0; 24];
    key.ctr_in_place(&mut all, &mut counter);
    pieces.chunks_mut(5).for_each(|piece| state.ctr_update_in_place(piece));
    assert!(all[..8] == one && pieces == all && counter == *b"three bo");

    let mut iv = [0; 8];
    cbc::Key::new(&KEY).encrypt(&mut all, &MESSAGE, &mut iv).unwrap();
    assert!(all[..8] == one && iv == all[16..]);
    cbc::DecryptKey::new(&KEY).decrypt_in_place(&mut all, &mut [0; 8]).unwrap();
    assert!(all == MESSAGE);

    let mut permuted = [0; permutation::BLOCK_BYTES];
    permutation::permute(&mut permuted);
    assert!(permuted == expected::PERMUTED);
}

fn streams() {
    let key = stream::Key::new(&[7; 32]);
    let (mut whole, mut pieces) = ([0; 24], MESSAGE);
    assert!(key.xor(&mut whole, &MESSAGE, &NONCE, 9) == Ok(()) && whole == expected::STREAMED);
    let mut state = key.xor_init(&NONCE, 9);
    pieces.chunks_mut(5).for_each(|piece| state.xor_update_in_place(piece).unwrap());
    assert!(pieces == whole);
    assert!(key.xor_in_place(&mut [0; 65], &NONCE, u32::MAX) == Err(Error::TooLong));
}

#[cfg(feature = "protected")]
mod protected {
    use super::{expected, KEY, MESSAGE};
    use aead::{hardened, masked};
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static DRAWN: AtomicUsize = AtomicUsize::new(0);

    /// No generator for a product, but enough to see that it is called.
    fn count(buffer: &mut [u8]) {
        buffer.fill_with(|| DRAWN.fetch_add(1, Relaxed) as u8);
    }

    aead::masked_random!(count);

    pub fn all() {
        let mut out = [0; 24];
        assert!(hardened::Key::new(&KEY).unwrap().encrypt_blocks(&mut out, &MESSAGE) == Ok(()));
        assert!(out == expected::ECB);

        let mut key = masked::Key::from_shares(&KEY.map(|byte| byte ^ 0x5a), &[0x5a; 16]);
        let before = DRAWN.load(Relaxed);
        key.refresh();
        assert!(2 * (DRAWN.load(Relaxed) - before) == core::mem::size_of::<masked::Key>());
        out = MESSAGE;
        key.encrypt_blocks_in_place(&mut out).unwrap();
        assert!(out == expected::ECB && DRAWN.load(Relaxed) > 0);
    }
}
