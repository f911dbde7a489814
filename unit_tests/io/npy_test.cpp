// Files built byte by byte. The tests in numpy/ exchange files with NumPy itself.

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "support/arrays.hpp"
#include "support/files.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

constexpr std::pair<DType, const char*> type_codes[] = {
    {xp::bool_, "b1"},      {xp::int8, "i1"},    {xp::int16, "i2"},   {xp::int32, "i4"},
    {xp::int64, "i8"},      {xp::uint8, "u1"},   {xp::uint16, "u2"},  {xp::uint32, "u4"},
    {xp::uint64, "u8"},     {xp::float32, "f4"}, {xp::float64, "f8"}, {xp::complex64, "c8"},
    {xp::complex128, "c16"}};

std::string dict(const std::string& descr, const std::string& shape, bool fortran = false) {
  return "{'descr': '" + descr + "', 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

std::string file_of(std::string header, const std::string& data = "", int version = 1) {
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  while ((8 + length_bytes + header.size() + 1) % 64 != 0) header += ' ';
  header += '\n';
  std::string bytes = "\x93NUMPY";
  bytes += static_cast<char>(version);
  bytes += '\0';
  for (std::size_t i = 0; i < length_bytes; ++i) {
    bytes += static_cast<char>(header.size() >> (8 * i) & 0xff);
  }
  return bytes + header + data;
}

std::string file_of(const Tensor& values, const char* code, char order, bool fortran, int version) {
  const Shape& shape = values.shape();
  std::vector<unsigned char> data(values.bytes().size());
  values.store(data.data(), fortran ? column_major(shape) : row_major(shape));
  const int part = xp::itemsize(values.dtype()) / (code[0] == 'c' ? 2 : 1);
  for (auto at = data.begin(); order != native_order && at != data.end(); at += part) {
    std::reverse(at, at + part);
  }
  std::string tuple = "(";
  for (const int64_t extent : shape) {
    tuple += (tuple.size() > 1 ? ", " : "") + std::to_string(extent);
  }
  tuple += shape.size() == 1 ? ",)" : ")";
  return file_of(dict(std::string(1, part == 1 ? '|' : order) + code, tuple, fortran),
                 std::string(data.begin(), data.end()), version);
}

class Npy : public testing::Test {
 protected:
  void put(const std::string& bytes) const { write_contents(path, bytes); }
  std::string contents() const { return contents_of(path); }

  std::ptrdiff_t files_in_folder() const {
    return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
  }

  Array loaded(const std::string& bytes) const {
    put(bytes);
    return xp::load(path);
  }

  template <class Exception = xp::ValueError>
  void expect_refusal(const std::string& bytes, const char* words) const {
    put(bytes);
    xp::release_cached_memory();
    const Trace trace = record([&] {
      EXPECT_THAT([&] { xp::load(path); },
                  ThrowsMessage<Exception>(AllOf(HasSubstr(path), HasSubstr(words))));
    });
    EXPECT_TRUE(trace.allocations.empty()) << words;
  }

  ScratchFolder scratch;
  fs::path folder = scratch.path();
  std::string path = scratch.file("array.npy");
};

TEST_F(Npy, LoadsKnownBytes) {
  EXPECT_TRUE(matches(loaded(file_of(dict("<i2", "(2,)"), "\x01\x02\xfe\xff")),
                      Tensor(xp::int16, {2}, {513, -2})));
  EXPECT_TRUE(matches(loaded(file_of(dict(">i2", "(2,)"), "\x01\x02\xfe\xff")),
                      Tensor(xp::int16, {2}, {258, -257})));
  EXPECT_TRUE(
      matches(loaded(file_of(dict(">f4", "()"), "\x3f\xc0\0\0"s)), Tensor(xp::float32, {}, {1.5})));
  EXPECT_TRUE(matches(loaded(file_of(dict("|u1", "(2, 3)", true), "\1\2\3\4\5\6")),
                      Tensor(xp::uint8, {2, 3}, {1, 3, 5, 2, 4, 6})));
  EXPECT_TRUE(has_values(loaded(file_of(dict("|b1", "(3,)"), "\0\1\xff"s)), {0, 1, 1}));
}

TEST_F(Npy, LoadsEveryDtypeVersionOrderAndByteOrder) {
  Random random(1);
  for (const auto& type : type_codes) {
    for (int form = 0; form < 12; ++form) {
      SCOPED_TRACE(describe(type.first, "form", form));
      const Tensor values = random.whole_numbers(type.first, random.shape(random.below(9)));
      const Array x = loaded(
          file_of(values, type.second, form % 2 == 0 ? '<' : '>', form % 4 >= 2, 1 + form / 4));
      EXPECT_TRUE(matches(x, values));
      EXPECT_EQ(x.space(), doubles({0}).space());

      const Array y = dirty_out(values, random);
      xp::load(path, xp::out(y));
      EXPECT_TRUE(was_written(y, values));
    }
  }
}

TEST_F(Npy, LoadsHeadersFromOtherWriters) {
  for (const char* header : {"{'shape':(1,2),'fortran_order':False,'descr':'|u1'}",
                             R"({ "descr" : "u1", "fortran_order" : True, "shape" : ( 1 , 2 , ) })",
                             "{u'descr': u'<u1', u'fortran_order': False, u'shape': (1L, 2L), }"}) {
    EXPECT_TRUE(matches(loaded(file_of(header, "\7\6")), Tensor(xp::uint8, {1, 2}, {7, 6})))
        << header;
  }
  const std::string padded = dict("|u1", "(1,)") + std::string(100000, ' ');
  EXPECT_TRUE(has_values(loaded(file_of(padded, "\7", 2)), {7}));
  EXPECT_TRUE(has_values(loaded(file_of(dict("|u1", "(1,)"), "\7 and a second array")), {7}));
}

TEST_F(Npy, ATypedLoadReturnsAViewAndOnlyWidens) {
  const Values values{1, 2, 3, 4, 5, 6};
  for (const bool fortran : {false, true}) {
    put(file_of(Tensor(xp::float32, {2, 3}, values), "f4", '<', fortran, 1));
    const auto v = xp::load<double**>(Exec(), path);
    static_assert(is_managed_view<decltype(v), double**>);
    EXPECT_TRUE(matches(v, Tensor(xp::float64, {2, 3}, values)));
  }
  EXPECT_THROW(xp::load<double*>(path), xp::ShapeError);
  EXPECT_THROW(xp::load(path, xp::out(zeros_of(xp::float32, {3, 2}))), xp::ShapeError);
  put(file_of(Tensor(xp::float64, {6}, values), "f8", '<', false, 1));
  EXPECT_THROW(xp::load(Exec(), path, xp::out(zeros_of(xp::float32, {6}))), xp::TypeError);

  const xp::PrecisionScope narrow(32);
  EXPECT_EQ(xp::load(path).dtype(), xp::float64);
  EXPECT_EQ(xp::load(Kokkos::DefaultHostExecutionSpace(), path).space(), xp::Space::host);
}

TEST_F(Npy, RefusesAFileCutAtAnyByte) {
  for (const int version : {1, 2}) {
    const std::string whole = file_of(dict("<i2", "(2,)"), "abcd", version);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      expect_refusal(whole.substr(0, size), "truncated");
    }
  }
}

TEST_F(Npy, RefusesAHeaderThatClaimsMoreThanTheFileHolds) {
  expect_refusal(file_of(dict("<f8", "(1000000,)"), "12345678"), "claims 8000000 bytes");
  expect_refusal(file_of(dict("<f8", "(1000000, 1000000)")), "claims 8000000000000 bytes");
  expect_refusal(file_of(dict("<f8", "(4294967296, 4294967296)")), "overflows");
  expect_refusal(file_of(dict("<f8", "(18446744073709551617,)"), "12345678"), "overflows");
  expect_refusal(file_of(dict("<f8", "(-1, -1)"), "12345678"), "negative");
  expect_refusal("\x93NUMPY\2\0\xff\xff\xff\xff{}"s, "truncated");
}

TEST_F(Npy, RefusesOtherDtypesByName) {
  expect_refusal<xp::TypeError>(file_of(dict("|O", "(0,)")), "object");
  expect_refusal<xp::TypeError>(file_of(dict("|V8", "(0,)")), "record");
  expect_refusal<xp::TypeError>(
      file_of("{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (0,), }"), "record");
  expect_refusal<xp::TypeError>(file_of(dict("<U3", "(0,)")), "string");
  expect_refusal<xp::TypeError>(file_of(dict("<f2", "(0,)")), "float16");
  expect_refusal<xp::TypeError>(file_of(dict("<f16", "(0,)")), "'<f16'");
  expect_refusal<xp::TypeError>(file_of(dict("<M8[ns]", "(0,)")), "date");
}

TEST_F(Npy, RefusesMalformedFiles) {
  expect_refusal("1.0 2.0 3.0 4.0\n", "not a .npy file");
  expect_refusal("PK\3\4 and the rest of an archive", ".npz");
  expect_refusal(file_of(dict("<f8", "(0,)"), "", 4), "version 4.0");
  expect_refusal(file_of("{'descr': '<f8', 'shape': (0,)}"), "lacks the key 'fortran_order'");
  expect_refusal(file_of("{'shape': (0,), 'shape': (1,)}"), "twice");
  expect_refusal(file_of("{'strides': (8,)}"), "unknown key 'strides'");
  for (const char* header : {"", "{", "{'descr", "{'fortran_order': 0}", "{'shape': 3}",
                             "{'shape': (1.5,)}", "{'shape': (1 2)}", "{} {}"}) {
    expect_refusal(file_of(header), "malformed");
  }
  expect_refusal<xp::ShapeError>(file_of(dict("|u1", "(1, 1, 1, 1, 1, 1, 1, 1, 1)"), "x"), "axes");
}

TEST_F(Npy, RefusesAPathThatIsNoFile) {
  EXPECT_THAT([&] { xp::load(path); }, ThrowsMessage<xp::ValueError>(HasSubstr(path)));
  EXPECT_THROW(xp::load(folder.string()), xp::ValueError);
  EXPECT_THROW(xp::save(folder.string(), doubles({1})), xp::ValueError);
  EXPECT_THROW(xp::save((folder / "absent" / "x.npy").string(), doubles({1})), xp::ValueError);
  EXPECT_EQ(files_in_folder(), 0);
}

TEST_F(Npy, SavesEveryDtypeRankAndLayout) {
  for (int seed = 0; seed < 52; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const auto& type = type_codes[seed % 13];
    const Tensor values = random.whole_numbers(type.first, random.shape(seed % 9));
    xp::save(path, read_only(upload(values, random)));
    const std::string saved = contents();
    EXPECT_TRUE(saved == file_of(values, type.second, native_order, false, 1) ||
                saved == file_of(values, type.second, native_order, true, 1));
  }
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(Npy, SavesViewsAndRepeatsAndKeepsColumnMajorOrder) {
  xp::save(Exec(), path, vector_of<double>({1, 2}));
  EXPECT_EQ(contents(), file_of(Tensor(xp::float64, {2}, {1, 2}), "f8", native_order, false, 1));
  xp::save(path, broadcast(array_of(xp::uint8, {1, 2}), {2, 2}));
  EXPECT_EQ(contents(), file_of(dict("|u1", "(2, 2)"), "\1\2\1\2"));
  xp::save(path, upload(Tensor(xp::uint8, {2, 2}, {1, 2, 3, 4}), column_major({2, 2})));
  EXPECT_EQ(contents(), file_of(dict("|u1", "(2, 2)", true), "\1\3\2\4"));
}

TEST_F(Npy, AFailedSaveLeavesTheOldFileWhole) {
  const Array large = zeros_of(xp::float64, {10000});
  const auto save_to_full_disk = [&] {
    const FileSizeLimit limit(4096);
    xp::save(path, large);
  };
  EXPECT_THAT(save_to_full_disk, ThrowsMessage<xp::ValueError>(HasSubstr("cannot write")));
  EXPECT_EQ(files_in_folder(), 0);

  put("the old file");
  EXPECT_THROW(save_to_full_disk(), xp::ValueError);
  EXPECT_THROW(xp::save(path, broadcast(doubles({0}), {int64_t{1} << 50})), xp::ValueError);
  EXPECT_EQ(contents(), "the old file");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(Npy, ASaveFollowsLinksAndKeepsPermissions) {
  const auto permissions = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  put("the old file");
  fs::permissions(path, permissions);
  const fs::path shortcut = folder / "latest";
  fs::create_symlink("array.npy", shortcut);
  xp::save(shortcut.string(), doubles({4}));
  EXPECT_TRUE(fs::is_symlink(shortcut));
  EXPECT_TRUE(fs::status(path).permissions() == permissions);
  EXPECT_TRUE(has_values(xp::load(path), {4}));
}

TEST_F(Npy, ASaveRespectsWriteProtection) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write any file";
  put("the old file");
  fs::permissions(path, fs::perms::owner_read);
  EXPECT_THROW(xp::save(path, doubles({4})), xp::ValueError);
  EXPECT_EQ(contents(), "the old file");
}

// The expected values are those of numpy.load and math.fsum.
TEST_F(Npy, ReadsDeepmdsWater) {
  const fs::path water = fs::path(XP_REFERENCE_DATA) / "deepmd" / "water";
  if (!fs::is_directory(water)) GTEST_SKIP() << water.string() << " is absent";
  struct Known {
    const char* file;
    Shape shape;
    double first;
    double last;
    double sum;
  };
  const Known files[] = {
      {"data_0/set.000/box.npy",
       {80, 9},
       12.444661140441895,
       12.444661140441895,
       2986.7186737060547},
      {"data_0/set.000/coord.npy",
       {80, 576},
       7.538785934448242,
       7.020653247833252,
       285238.02800265164},
      {"data_1/set.000/energy.npy", {80}, -29943.611328125, -29943.4921875, -2395479.404296875},
      {"data_1/set.001/force.npy",
       {80, 576},
       0.32436448335647583,
       -2.902679920196533,
       -9.746794406457411}};
  for (const Known& known : files) {
    SCOPED_TRACE(known.file);
    const Tensor x = download(xp::load((water / known.file).string()));
    EXPECT_EQ(x.dtype(), xp::float32);
    ASSERT_EQ(x.shape(), known.shape);
    long double sum = 0;
    for (int64_t i = 0; i < x.size(); ++i) sum += x.real(i);
    EXPECT_EQ(x.real(0), known.first);
    EXPECT_EQ(x.real(x.size() - 1), known.last);
    EXPECT_NEAR(static_cast<double>(sum), known.sum, 1e-8);
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
