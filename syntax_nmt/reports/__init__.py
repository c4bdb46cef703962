"""Reports for people: systems compared, and pictures of trees and attention."""
