package dev.millrace.s3.internal;

import java.io.File;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Every bucket that a client reaches, as read-only files. So folders and globs mean there what they mean on a disk. */
public final class S3FileSystem extends FileSystem {
    private final S3Provider provider;
    private final Requests requests;

    public S3FileSystem(S3Provider provider, Supplier<S3Client> client) {
        this.provider = provider;
        requests = new Requests(client);
    }

    Entry entryOf(S3Path path) throws IOException {
        Entry known = path.entry;
        if (known == null) {
            known = lookUp(path.address());
            path.entry = known;
        }
        return known;
    }

    private Entry lookUp(Address address) throws IOException {
        try {
            return address.key().isEmpty() ? Entry.FOLDER : Entry.ofObject(requests, address);
        } catch (NoSuchFileException noObject) {
            if (requests.about(
                            address,
                            s3 -> s3.listObjectsV2(list -> list.bucket(address.bucket())
                                    .prefix(address.prefix())
                                    .maxKeys(1)))
                    .contents()
                    .isEmpty()) {
                throw noObject;
            }
            return Entry.FOLDER;
        }
    }

    SeekableByteChannel open(S3Path path) throws IOException {
        Entry entry = entryOf(path);
        if (entry.isDirectory()) {
            throw new IOException(path + " is a folder");
        }
        synchronized (path) {
            path.blocks = path.blocks != null ? path.blocks : entry.blocks(requests, path.address());
            return path.blocks.open();
        }
    }

    /** Each has its entry from the listing, so that a thousand files cost one request. */
    List<Path> children(S3Path folder) throws IOException {
        Address address = folder.address();
        List<Path> found = new ArrayList<>();
        for (ListObjectsV2Response page : requests.about(
                address,
                s3 -> s3
                        .listObjectsV2Paginator(list -> list.bucket(address.bucket())
                                .prefix(address.prefix())
                                .delimiter("/"))
                        .stream()
                        .toList())) {
            for (CommonPrefix below : page.commonPrefixes()) {
                found.add(child(
                        folder,
                        below.prefix()
                                .substring(
                                        address.prefix().length(),
                                        below.prefix().length() - 1),
                        Entry.FOLDER));
            }
            for (S3Object object : page.contents()) {
                // A console marks a new folder with an empty object of its name.
                if (!object.key().equals(address.prefix())) {
                    found.add(child(
                            folder,
                            object.key().substring(address.prefix().length()),
                            new Entry(object.size(), object.lastModified(), object.eTag())));
                }
            }
        }
        return found;
    }

    private Path child(S3Path folder, String name, Entry entry) throws IOException {
        if (name.isEmpty()) {
            throw new IOException("Keys below " + folder + " have two slashes in a row; rename them");
        }
        S3Path child = folder.resolve(new S3Path(this, false, List.of(name)));
        child.entry = entry;
        return child;
    }

    @Override
    public Path getPath(String first, String... more) {
        String text = Stream.concat(Stream.of(first), Stream.of(more)).collect(Collectors.joining("/"));
        boolean absolute = text.startsWith(Address.SCHEME);
        return new S3Path(
                this,
                absolute,
                Stream.of(text.substring(absolute ? Address.SCHEME.length() : 0).split("/", -1))
                        .filter(name -> !name.isEmpty())
                        .toList());
    }

    @Override
    public PathMatcher getPathMatcher(String pattern) {
        PathMatcher local = FileSystems.getDefault().getPathMatcher(pattern);
        return File.separatorChar == '/' ? local : path -> local.matches(Path.of(path.toString()));
    }

    @Override
    public FileSystemProvider provider() {
        return provider;
    }

    @Override
    public void close() {}

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public boolean isReadOnly() {
        return true;
    }

    @Override
    public String getSeparator() {
        return "/";
    }

    @Override
    public Iterable<Path> getRootDirectories() {
        return List.of();
    }

    @Override
    public Iterable<FileStore> getFileStores() {
        return List.of();
    }

    @Override
    public Set<String> supportedFileAttributeViews() {
        return Set.of("basic");
    }

    @Override
    public UserPrincipalLookupService getUserPrincipalLookupService() {
        throw new UnsupportedOperationException();
    }

    @Override
    public WatchService newWatchService() {
        throw new UnsupportedOperationException();
    }
}
