package dev.millrace.loaders.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.spi.CheckpointStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/** The hold on a store that has no conditional writes. It looks at the owner before each change, which leaves a gap between the two. */
final class TokenHolding implements Holding {
    private static final String OWNER = "owner";

    private final CheckpointStore store;
    private final byte[] token = UUID.randomUUID().toString().getBytes(UTF_8);

    TokenHolding(CheckpointStore store) throws IOException {
        this.store = store;
        store.write(OWNER, new ByteArrayInputStream(token), token.length);
    }

    @Override
    public List<String> list() throws IOException {
        return store.list();
    }

    @Override
    public InputStream read(String name) throws IOException {
        return store.read(name);
    }

    @Override
    public void write(String name, InputStream content, long size) throws IOException {
        checkOwner();
        store.write(name, content, size);
    }

    @Override
    public void delete(String name) throws IOException {
        checkOwner();
        store.delete(name);
    }

    private void checkOwner() throws IOException {
        try (InputStream in = store.read(OWNER)) {
            if (!Arrays.equals(in.readAllBytes(), token)) {
                throw Holding.takenOver(store);
            }
        }
    }
}
