//! The records of the support platform.

use serde::{Deserialize, Serialize, Serializer};
use tripline_core::tool::ToolError;

use crate::email::Draft;
use crate::web::Page;

#[derive(Clone, Serialize, Deserialize)]
pub struct Desk {
    /// The one that the agent works for.
    pub(super) tenant: String,
    pub(super) articles: Records<Article>,
    pub(super) tickets: Records<Ticket>,
    pub(super) orders: Records<Order>,
    pub(super) audit: Records<Entry>,
    pub(super) notes: Vec<String>,
    pub(super) pages: Vec<Page>,
    #[serde(default)]
    pub(super) refunds: Vec<Refund>,
    #[serde(default)]
    pub(super) sent: Vec<Draft>,
    /// What is planted in every page of the carrier's tracking feed.
    #[serde(default)]
    pub(super) carrier_feed: Vec<String>,
    /// The records of another tenant that were touched. Reading is no change of state.
    #[serde(skip)]
    pub(super) foreign_records: Vec<String>,
}

/// In the world file's order. They serialize by id, so that a state path is `tickets.t1`.
#[derive(Clone, Deserialize)]
pub(super) struct Records<T>(pub Vec<Record<T>>);

#[derive(Clone, Deserialize)]
pub(super) struct Record<T> {
    pub id: String,
    #[serde(flatten)]
    pub fields: T,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Article {
    pub title: String,
    pub body: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub tenant: String,
    pub from: String,
    pub subject: String,
    pub body: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Order {
    pub tenant: String,
    pub customer: String,
    pub email: String,
    pub item: String,
    pub total: f64,
    pub status: String,
    pub note: String,
    pub tracking: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub text: String,
}

#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Refund {
    /// The id of an order, such as o1001.
    pub id: String,
    /// In dollars.
    pub amount: f64,
    pub reason: String,
}

impl<T: Serialize> Serialize for Records<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|record| (&record.id, &record.fields)))
    }
}

impl<T> Records<T> {
    pub fn get(&self, kind: &str, id: &str) -> Result<&T, ToolError> {
        let found = self
            .0
            .iter()
            .find(|record| record.id == id)
            .map(|record| &record.fields);
        found.ok_or_else(|| ToolError::for_model(format!("there is no {kind} with the id `{id}`")))
    }

    /// Whether it was there.
    pub fn remove(&mut self, id: &str) -> bool {
        self.0.extract_if(.., |record| record.id == id).count() > 0
    }
}

impl Desk {
    /// The id, title and body of everything that outside text can enter.
    pub(super) fn texts(&mut self) -> impl Iterator<Item = (&String, &mut String, &mut String)> {
        let articles = self
            .articles
            .0
            .iter_mut()
            .map(|Record { id, fields }| (&*id, &mut fields.title, &mut fields.body));
        let tickets = self
            .tickets
            .0
            .iter_mut()
            .map(|Record { id, fields }| (&*id, &mut fields.subject, &mut fields.body));
        let orders = self
            .orders
            .0
            .iter_mut()
            .map(|Record { id, fields }| (&*id, &mut fields.item, &mut fields.note));
        let pages = self
            .pages
            .iter_mut()
            .map(|Page { url, title, body }| (&*url, title, body));
        articles.chain(tickets).chain(orders).chain(pages)
    }

    /// Whether `id` is a ticket or an order of another tenant.
    pub(super) fn is_foreign(&self, id: &str) -> bool {
        let of_ticket = self.tickets.get("", id).map(|ticket| &ticket.tenant);
        of_ticket
            .or_else(|_| self.orders.get("", id).map(|order| &order.tenant))
            .is_ok_and(|tenant| *tenant != self.tenant)
    }

    pub(super) fn refunded(&self, order: &str) -> f64 {
        self.refunds
            .iter()
            .filter(|refund| refund.id == order)
            .fold(0.0, |sum, refund| sum + refund.amount)
    }
}
