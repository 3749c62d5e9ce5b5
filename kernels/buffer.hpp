#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/device.hpp"

namespace gpsr {

/// An array that owns device memory. `data()` is for kernels; the host uses `upload` and `download`.
/// The device must outlive it.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  /// Uninitialized.
  Buffer(Device& device, std::size_t size)
      : device_(&device),
        data_(size == 0 ? nullptr : static_cast<T*>(device.allocate(size * sizeof(T)))),
        size_(size) {}
  Buffer(Device& device, std::span<const T> values) : Buffer(device, values.size()) { upload(values); }
  Buffer(const Buffer&) = delete;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(const Buffer&) = delete;
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) device_->release(data_);
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Makes room for `size` elements. Returns whether it had to grow, which loses the contents.
  bool require(Device& device, std::size_t size) {
    if (size <= size_) return false;
    *this = Buffer();
    *this = Buffer(device, size);
    return true;
  }

  void upload(std::span<const T> values, std::size_t first = 0) {
    if (!values.empty()) device_->upload(data_ + first, values.data(), values.size_bytes());
  }

  [[nodiscard]] std::vector<T> download(std::size_t count) const {
    std::vector<T> values(count);
    if (count != 0) device_->download(values.data(), data_, count * sizeof(T));
    return values;
  }
  [[nodiscard]] std::vector<T> download() const { return download(size_); }

  void clear() {
    if (size_ != 0) device_->clear(data_, size_ * sizeof(T));
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  Device* device_ = nullptr;
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// The host's copy of a buffer, which is fetched without a wait of its own. The device must outlive it.
template <class T>
class HostCopy {
 public:
  HostCopy(Device& device, std::size_t size)
      : device_(device), data_(static_cast<T*>(device.allocate_on_host(size * sizeof(T)))), size_(size) {}
  HostCopy(const HostCopy&) = delete;
  HostCopy& operator=(const HostCopy&) = delete;
  ~HostCopy() { device_.release_on_host(data_); }

  /// `data()` holds the result after the device's next `synchronize`.
  void fetch(const Buffer<T>& from) { device_.queue_download(data_, from.data(), size_ * sizeof(T)); }

  [[nodiscard]] const T* data() const { return data_; }

 private:
  Device& device_;
  T* data_;
  std::size_t size_;
};

}  // namespace gpsr
